//! How many connections this process has files for.

use shakedown_definitions::Experiment;
use shakedown_definitions::source::Route;

const USUAL_CONNECTIONS: u32 = 10_000;
/// The files that are left to the rest of this process, which must be able to undo a fault at any time.
const RESERVED_FILES: usize = 128;

/// What a user can do about a lack of files.
pub const ADVICE: &str = "raise the hard limit, which `ulimit -Hn` shows";

/// How many connections there may be.
#[derive(Clone, Copy)]
pub struct Limit {
    pub connections: usize,
    /// Whether that is fewer than the workload allows, for lack of files.
    pub is_of_files: bool,
}

impl Limit {
    /// Raises this process's limit of open files as far as the workload needs and the system allows.
    pub fn secure(experiment: &Experiment) -> Self {
        let workload = &experiment.workload;
        let wanted = workload.connections.unwrap_or(USUAL_CONNECTIONS) as usize;
        // A request may pass through each proxy and port-forward of this process, and takes two more files there.
        let proxies = experiment.target.services.iter().filter(|service| service.proxy.is_some()).count();
        let each = 1 + 2 * (proxies + usize::from(workload.access.route == Route::PortForward));
        let files = allow_files(wanted * each + RESERVED_FILES);
        let free = files.map_or(wanted, |files| (files.saturating_sub(RESERVED_FILES) / each).max(1));
        Self { connections: wanted.min(free), is_of_files: free < wanted }
    }
}

/// Asks for `need` open files, and returns how many there may be, if there is a limit.
#[cfg(unix)]
fn allow_files(need: usize) -> Option<usize> {
    use nix::sys::resource::{Resource, getrlimit, setrlimit};
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE).ok()?;
    // macOS calls its hard limit infinite, and may refuse more than `OPEN_MAX`.
    let raised = hard.min(need as _).min(if cfg!(target_os = "macos") { 10_240 } else { hard });
    let is_raised = raised > soft && setrlimit(Resource::RLIMIT_NOFILE, raised, hard).is_ok();
    usize::try_from(if is_raised { raised } else { soft }).ok()
}

#[cfg(not(unix))]
fn allow_files(_: usize) -> Option<usize> {
    None
}
