//! The process group of a program, led by a watcher that kills it once this process is gone.

#[cfg(unix)]
pub use unix::Group;

#[cfg(unix)]
mod unix {
    use std::io::{Read, Write};
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};

    use nix::sys::signal::{Signal, killpg};
    use nix::unistd::Pid;

    use crate::{OWN_MARK, SHELL};

    pub struct Group {
        /// It is reaped last, so no other group can get its id meanwhile.
        watcher: Child,
        /// The program's id until it is reaped. Some programs make a group of their own, which then has this id.
        program: Option<u32>,
        is_released: bool,
    }

    impl Group {
        pub fn new() -> std::io::Result<Self> {
            let mut command = Command::new(SHELL);
            command.args(["-c", include_str!("watch.sh"), &format!("{OWN_MARK}watcher")]).process_group(0);
            let mut watcher = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
            // It closes its output once no signal but SIGKILL ends it, which takes a millisecond.
            watcher.stdout.take().map(|mut output| output.read(&mut [0])).transpose()?;
            Ok(Self { watcher, program: None, is_released: false })
        }

        pub fn id(&self) -> i32 {
            self.watcher.id().cast_signed()
        }

        pub fn follow(&mut self, program: Option<u32>) {
            self.program = program;
            if let Some(pipe) = &mut self.watcher.stdin {
                // The watcher is gone if the group was killed.
                let _ = pipe.write_all(program.map_or("\n".to_owned(), |id| format!("{id}\n")).as_bytes());
            }
        }

        /// Whether it could be asked. A paused process hears nothing until it goes on.
        pub fn ask_to_end(&self) -> bool {
            self.signal(Signal::SIGTERM);
            self.signal(Signal::SIGCONT);
            true
        }

        pub fn kill(&self) {
            self.signal(Signal::SIGKILL);
        }

        /// What is left of it may stay.
        pub fn release(&mut self) {
            self.is_released = true;
        }

        fn signal(&self, signal: Signal) {
            for group in self.program.map(u32::cast_signed).into_iter().chain([self.id()]) {
                // It fails only for a group that is not there.
                let _ = killpg(Pid::from_raw(group), signal);
            }
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            if !self.is_released {
                self.kill();
            }
            let _ = self.watcher.kill();
            let _ = self.watcher.wait();
        }
    }
}

/// Without process groups only the program itself is killed, and only while this process lives.
#[cfg(not(unix))]
pub struct Group;

#[cfg(not(unix))]
impl Group {
    pub fn new() -> std::io::Result<Self> {
        Ok(Self)
    }

    pub fn id(&self) -> i32 {
        0
    }

    pub fn follow(&mut self, _program: Option<u32>) {}

    pub fn ask_to_end(&self) -> bool {
        false
    }

    pub fn kill(&self) {}

    pub fn release(&mut self) {}
}
