//! Faults on Kubernetes, against a real API server with the operators' resources and a stand-in for their controllers.
