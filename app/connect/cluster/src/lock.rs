//! The lock on a namespace: a Lease that lapses unless it is renewed.
//!
//! No decision rests on this machine's clock. A lease has lapsed if the server says that it was last written long
//! ago, or if it is watched for as long and does not change.

use std::time::Duration;

use jiff::Timestamp;
use kube::api::{Patch, Preconditions};
use serde_json::{Value, json};
use shakedown_access::{Kube, KubeError};
use shakedown_definitions::rig::TargetError;
use shakedown_signals::{Time, duration};
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep};

use crate::clock::server_time;
use crate::objects::{Kind, Object, Write, items, same_as, text_at};
use crate::session::{POLL, Session, printable};

const LASTS: Duration = Duration::from_secs(15);
const RENEWAL: Duration = Duration::from_secs(2);
/// A lease that has lapsed is still ours while nobody takes it, so a short outage need not end a night's work.
const LONGEST_OUTAGE: Duration = Duration::from_secs(120);
const RUNNER: &str = "shakedown/runner";

pub(crate) fn lease() -> Object {
    Kind::of("coordination.k8s.io", "Lease").named("shakedown")
}

/// The lock, held. Dropping it lets it lapse.
pub(crate) struct Lock {
    claim: Claim,
    renewing: AbortHandle,
}

#[derive(Clone)]
struct Claim {
    kube: Kube,
    uid: String,
    launch: String,
    /// When it was last renewed, or why it is lost for good.
    state: watch::Sender<Result<Time, String>>,
}

fn now() -> String {
    format!("{:.6}", Timestamp::now())
}

fn holder(lease: &Value) -> String {
    let runner = lease["metadata"]["annotations"][RUNNER].as_str();
    printable(runner.unwrap_or(text_at(lease, "/spec/holderIdentity")))
}

/// Returns once nobody holds the lock, with the lease that is left over, if any. That of the launch `dead` counts as
/// lapsed. One that is being renewed is an error.
pub(crate) async fn vacancy(kube: &Kube, dead: Option<&str>) -> Result<Option<Value>, TargetError> {
    let Some(first) = lease().get(kube).await? else { return Ok(None) };
    if dead.is_some_and(|dead| first["spec"]["holderIdentity"] == dead) {
        return Ok(Some(first));
    }
    // The server stamps these itself. Both times are cut to whole seconds.
    let writes = items(&first, "/metadata/managedFields").iter().filter_map(|it| text_at(it, "/time").parse().ok());
    let age = match writes.max() {
        Some(last) => server_time(kube).await?.duration_since(last).try_into().unwrap_or_default(),
        None => Duration::ZERO,
    };
    let end = Instant::now() + (LASTS + Duration::from_secs(1)).saturating_sub(age);
    while Instant::now() < end {
        sleep(POLL).await;
        match lease().get(kube).await? {
            None => return Ok(None),
            Some(later) if later["spec"] != first["spec"] => {
                let (namespace, holder) = (kube.namespace(), holder(&later));
                return Err(format!("the namespace {namespace} is in use by {holder}: wait for it, or stop it").into());
            }
            Some(_) => {}
        }
    }
    Ok(Some(first))
}

impl Lock {
    /// Takes the lock once there is a [`vacancy`]. Others are told that it is held for `purpose`.
    pub async fn take(session: &Session, purpose: &str, dead: Option<&str>) -> Result<Self, TargetError> {
        let Session { kube, launch, .. } = session;
        let runner = format!("{purpose} on {} (process {})", this_machine(), std::process::id());
        for _ in 0..3 {
            let lapsed = vacancy(kube, dead).await?;
            let attempt = async {
                if let Some(lapsed) = lapsed {
                    let resource_version = Some(text_at(&lapsed, "/metadata/resourceVersion").to_owned());
                    lease().delete(kube, Preconditions { resource_version, ..same_as(&lapsed) }, Write::Real).await?;
                }
                let spec = json!({
                    "holderIdentity": launch, "leaseDurationSeconds": LASTS.as_secs(),
                    "acquireTime": now(), "renewTime": now(),
                });
                let metadata = json!({"name": lease().name, "annotations": {RUNNER: runner}});
                lease().create(kube, &json!({"metadata": metadata, "spec": spec}), Write::Real).await
            };
            match attempt.await {
                Ok(made) => {
                    let (uid, state) = (text_at(&made, "/metadata/uid").into(), watch::Sender::new(Ok(Time::now())));
                    let claim = Claim { kube: kube.clone(), uid, launch: launch.clone(), state };
                    return Ok(Self { renewing: tokio::spawn(claim.clone().keep()).abort_handle(), claim });
                }
                Err(KubeError { status: Some(409), .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Err(format!("others keep taking the lock on the namespace {}: try again", kube.namespace()).into())
    }

    /// Why the lock is no longer ours, if so. After a pause, such as a laptop's sleep, the server is asked first.
    pub async fn loss(&self) -> Option<String> {
        let is_fresh = |renewed: &Time| Time::now().seconds_since(*renewed).abs() < LASTS.as_secs_f64() / 2.0;
        if self.claim.state.borrow().as_ref().is_ok_and(|renewed| !is_fresh(renewed)) {
            self.claim.renew().await.ok();
        }
        self.claim.state.borrow().clone().err()
    }

    /// Returns once the lock is lost, and says how.
    pub async fn lost(&self) -> String {
        let mut states = self.claim.state.subscribe();
        let state = states.wait_for(Result::is_err).await;
        state.ok().and_then(|state| state.clone().err()).unwrap_or_default()
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.renewing.abort();
    }
}

/// Gives the lock back, if `launch` holds it.
pub(crate) async fn release(kube: &Kube, launch: &str) -> Result<(), TargetError> {
    let held = lease().get(kube).await?;
    match held.filter(|held| held["spec"]["holderIdentity"] == launch) {
        Some(held) => lease().delete(kube, same_as(&held), Write::Real).await.map_err(TargetError::from),
        None => Ok(()),
    }
}

pub(crate) fn this_machine() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

impl Claim {
    async fn keep(self) {
        let mut renewed = Instant::now();
        while self.state.borrow().is_ok() {
            sleep(RENEWAL).await;
            match self.renew().await {
                Ok(()) => renewed = Instant::now(),
                Err(error) if renewed.elapsed() > LONGEST_OUTAGE => {
                    self.lose(&format!("it could not be renewed for {}: {error}", duration::format(LONGEST_OUTAGE)));
                }
                Err(_) => {}
            }
        }
    }

    /// An error leaves open whether the lock is still ours.
    async fn renew(&self) -> Result<(), KubeError> {
        // Whoever takes the lock makes a new lease, which refuses a patch with the old one's UID.
        let (asked, patch) = (Time::now(), json!({"metadata": {"uid": self.uid}, "spec": {"renewTime": now()}}));
        let found = match lease().patch(&self.kube, &Patch::Merge(patch), Write::Real).await {
            Ok(found) => Some(found),
            Err(KubeError { status: Some(404 | 409 | 422), .. }) => lease().get(&self.kube).await?,
            Err(error) => return Err(error),
        };
        match found {
            Some(found) if found["spec"]["holderIdentity"] == self.launch => {
                self.state.send_modify(|state| state.iter_mut().for_each(|renewed| *renewed = asked));
            }
            Some(found) => self.lose(&format!("it was taken by {}", holder(&found))),
            None => self.lose("it was removed"),
        }
        Ok(())
    }

    fn lose(&self, how: &str) {
        let cause = format!("the lock on the namespace {} was lost: {how}", self.kube.namespace());
        self.state.send_modify(|state| *state = state.clone().and(Err(cause)));
    }
}
