//! Shakedown's one binary: the window, unless a command is given.

use std::process::ExitCode;

use shakedown_cli::{FAILURE, Outcome};

fn main() -> ExitCode {
    match shakedown_cli::run(std::env::args_os()) {
        Outcome::Exit(status) => status.into(),
        Outcome::Window(file) => match shakedown_gui::run(file) {
            Ok(()) => ExitCode::SUCCESS,
            Err(cause) => {
                eprintln!("error: the window could not open: {cause}");
                eprintln!(
                    "`shakedown demo` runs the whole job in the terminal, and `shakedown --help` lists the rest."
                );
                FAILURE.into()
            }
        },
    }
}
