//! The site, its lock and journal, and its deployments, against a real API server.

// The helpers of a test may fail it, just as its body may.
#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod real {
    #[tokio::test]
    #[ignore = "needs a Kubernetes API server"]
    async fn a_workload_is_discovered_with_its_ready_pods() {
        let namespace = crate::support::Namespace::new("discover");
        namespace.deploy("cart", "cart:1", 2);
        let found = shakedown_cluster::discover(&namespace.experiment().target.cluster()).await.unwrap();
        assert_eq!((found.workloads[0].name.as_str(), found.workloads[0].ready), ("cart", 2));
    }
}
