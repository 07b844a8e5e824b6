//! What a workload really runs, in words that change only with its version.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::objects::{Object, items, text_at};
use crate::rollout::is_ending;
use crate::template;
use crate::workloads::Controller;

/// What each image of each workload first turned out to be. Only pods know, and they come and go.
#[derive(Default)]
pub(super) struct Digests(RefCell<BTreeMap<(Object, String), First>>);

struct First {
    digests: BTreeSet<String>,
    /// If there was no pod at first, the digest that comes later is no news.
    is_shown: bool,
}

impl Digests {
    /// Such as `cart:2 (sha256:9f2c…), pod template 5be1a2c4`.
    pub fn describe(&self, workload: &Controller, pods: &[Value]) -> String {
        let mut pods = workload.own(pods);
        pods.retain(|pod| workload.is_of_one_version() && !is_ending(pod));
        let describe = |container: &Value| {
            let statuses = pods.iter().flat_map(|pod| items(pod, "/status/containerStatuses"));
            let ids = statuses.filter(|it| it["name"] == container["name"]).map(|it| text_at(it, "/imageID"));
            let now: BTreeSet<_> =
                ids.filter_map(|id| id.rsplit(['@', '/']).next().filter(|it| !it.is_empty())).map(Into::into).collect();
            let (image, mut known) = (text_at(container, "/image"), self.0.borrow_mut());
            let first = known
                .entry((workload.object.clone(), image.to_owned()))
                .or_insert(First { digests: BTreeSet::new(), is_shown: !now.is_empty() });
            if first.digests.is_empty() {
                first.digests.clone_from(&now);
            }
            let shown = match now.is_subset(&first.digests) {
                true if !first.is_shown => return image.to_owned(),
                true => &first.digests,
                false => &now,
            };
            format!("{image} ({})", Vec::from_iter(shown.iter().map(String::as_str)).join(" and "))
        };
        let images: Vec<_> = workload.containers().iter().map(describe).collect();
        format!("{}, pod template {}", images.join(", "), template::digest(&workload.json))
    }
}
