//! Ctrl-C, and the signal that asks a process to end.

use shakedown_workbench::{Cancel, Error};

/// From now on, these signals ask the job to stop and no longer end the process.
pub fn cancel() -> Result<Cancel, Error> {
    let cancel = Cancel::default();
    let on_signal = cancel.clone();
    ctrlc::set_handler(move || on_signal.request())
        .map_err(|error| Error::Refused(format!("could not watch for Ctrl-C: {error}")))?;
    Ok(cancel)
}
