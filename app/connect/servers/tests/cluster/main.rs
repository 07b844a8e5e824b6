//! Pod logs and events, from a stand-in for a cluster and from a real API server.
#![allow(clippy::unwrap_used)]

mod events;
mod fake;
mod logs;
mod real;
