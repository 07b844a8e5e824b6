//! `shakedown shop`

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;
use shakedown_workbench::definitions::FaultKind;
use shakedown_workbench::signals::duration;
use shakedown_workbench::{Change, Error, ServedShop, ShopOptions, Tone, parse_faults};

use crate::output::Output;
use crate::signal;

#[derive(Args)]
pub struct Arguments {
    /// The port; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 8080)]
    port: u16,
    /// The address to listen on. The shop has no login, so think twice before leaving loopback
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    bind: IpAddr,
    /// Requests a second from the shop's own customers; 0 for none
    #[arg(long, value_name = "N", default_value_t = ShopOptions::default().rate, allow_negative_numbers = true)]
    rate: f64,
    /// The version to run: E1 to E8 are bad, B1 to B5 and none are harmless
    #[arg(long, value_name = "NAME", default_value = "none")]
    change: Change,
    /// Scales the change
    #[arg(long, value_name = "X", default_value_t = ShopOptions::default().size, allow_negative_numbers = true)]
    size: f64,
    /// Fixes the customers' arrivals and the machines' speeds
    #[arg(long, value_name = "N", default_value_t = ShopOptions::default().seed)]
    seed: u64,
    /// Faults that strike together: some of F1 to F9 with commas between them
    #[arg(long, value_name = "LIST", value_parser = parse_faults)]
    fault: Option<std::vec::Vec<FaultKind>>,
    /// When they start
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration::parse, requires = "fault")]
    fault_after: Duration,
    /// How long they last
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration::parse, requires = "fault")]
    fault_for: Duration,
    /// Append the logs to this file, as JSON lines
    #[arg(long, value_name = "FILE")]
    logs: Option<PathBuf>,
    /// Write the spans to this new file, as Zipkin v2 JSON
    #[arg(long, value_name = "FILE")]
    spans: Option<PathBuf>,
    /// Post the spans to a collector, such as http://localhost:9411/api/v2/spans
    #[arg(long, value_name = "URL")]
    zipkin: Option<String>,
}

impl Arguments {
    pub fn run(self, output: Output) -> Result<Tone, Error> {
        let Self { port, bind, rate, change, size, seed, fault, fault_after, fault_for, logs, spans, zipkin } = self;
        let (address, faults) = (SocketAddr::new(bind, port), fault.unwrap_or_default());
        let options =
            ShopOptions { address, rate, change, size, seed, faults, fault_after, fault_for, logs, spans, zipkin };
        let cancel = signal::cancel()?;
        let shop = ServedShop::start(options)?;
        let url = shop.url();
        output.print(&json!({"url": url, "simulation": true}), || {
            vec![
                format!("The demo shop, a simulation, is at {url} until Ctrl-C."),
                format!("Its metrics are at {url}/metrics and its routes are in {url}/openapi.json"),
            ]
        })?;
        shop.run_until(|| cancel.is_requested(), |notice| eprintln!("{notice}"))?;
        Ok(Tone::Good)
    }
}
