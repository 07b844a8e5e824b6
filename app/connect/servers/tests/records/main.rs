//! Logs and spans, from files and from servers.
#![allow(clippy::unwrap_used)]

mod fakes;
mod jaeger;
mod log_files;
mod loki;
mod real;
mod span_files;
mod support;
mod tempo;
mod traces;
