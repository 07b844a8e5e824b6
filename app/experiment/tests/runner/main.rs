//! The runner against a target that notes what it is asked and can misbehave, on a paused clock.
#![allow(clippy::unwrap_used)]

mod game_day;
mod night;
mod probe;
mod runs;
mod undoing;
