//! Catches a panic in polars, and keeps its text off the user's terminal.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// What `work` returns; `None` if it panicked. Panics anywhere else are reported as ever.
pub fn catch<T>(work: impl FnOnce() -> T) -> Option<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            // polars hands work to threads of its own, whose panics it passes on to the caller.
            let is_in_polars = std::thread::current().name().is_some_and(|name| name.starts_with("polars"));
            if !is_in_polars && !IS_CATCHING.get() {
                report(panic);
            }
        }));
    });
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.ok()
}
