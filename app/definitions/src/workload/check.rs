//! What a workload must and must not say.

use std::time::Duration;

use super::{DriverKind, Request, Workload};
use crate::is_default;
use crate::source::{Access, Cluster, Header, Route};
use crate::validate::within;

/// The headers that describe a request's body and its connection, which only the driver can get right.
const FRAMING: [&str; 3] = ["content-length", "transfer-encoding", "upgrade"];

impl Workload {
    /// What is wrong with it, if anything. No message repeats what may be a secret.
    pub fn check(&self) -> Result<(), String> {
        within("workload.rate", self.rate, 0.1..=if self.is_sent() { self.driver.most_rate() } else { 1e6 })?;
        self.check_keys().and_then(|()| self.check_values()).map_err(|problem| format!("workload: {problem}"))
    }

    fn check_keys(&self) -> Result<(), String> {
        use DriverKind::{BuiltIn, K6Job, Locust};
        let (driver, usual, has_master) = (self.driver, Self::default(), !self.master.is_empty());
        // Each key, whether it is given, and whether this driver has a use for it.
        let keys = [
            ("rate", self.rate != usual.rate, driver != Locust),
            ("connections", self.connections.is_some(), driver != Locust),
            ("script", self.script.is_some(), driver != BuiltIn),
            ("users", self.users.is_some(), driver == Locust),
            ("master", has_master, driver == Locust),
            ("image", !self.image.is_empty(), driver == K6Job),
            ("access", !is_default(&self.access), driver == BuiltIn || has_master),
            ("expired", !self.expired.is_empty(), driver == BuiltIn),
            ("expect_expired", !self.expect_expired.is_empty(), driver == BuiltIn),
            ("request", !self.requests.is_empty(), driver == BuiltIn),
        ];
        if let Some((key, ..)) = keys.iter().find(|(_, is_given, is_used)| *is_given && !is_used) {
            return Err(format!("{} has no use for {key}: remove it, or choose another driver", driver.title()));
        }
        let problem = match driver {
            BuiltIn if !self.is_sent() && *self != (Self { rate: self.rate, ..usual }) => "it needs a url",
            BuiltIn => return Ok(()),
            Locust if self.script.is_some() == has_master => "Locust needs either a script or a master",
            Locust if self.users.is_none() => "Locust needs a number of users",
            Locust => return Ok(()),
            _ if self.script.is_none() => "k6 needs a script",
            _ => return Ok(()),
        };
        Err(problem.to_owned())
    }

    fn check_values(&self) -> Result<(), String> {
        if !(Duration::from_millis(100)..=Duration::from_secs(60)).contains(&self.timeout) {
            return Err("timeout must be from 100ms to 1m".to_owned());
        }
        within("users", self.users.unwrap_or(1), 1..=1_000_000)?;
        within("connections", self.connections.unwrap_or(1), 1..=50_000)?;
        within("the number of requests", self.requests.len(), 0..=1_000)?;
        if matches!(self.access.route, Route::Grafana { .. }) {
            return Err("no traffic goes through Grafana: use a direct route or a port-forward".to_owned());
        }
        let mut addresses = [&self.url, &self.master].into_iter().filter(|address| !address.is_empty());
        addresses.try_for_each(|address| self.server(address, Cluster::default()).check())?;
        // A lapsed token is no secret, so its value may stand in the file.
        let lapsed = |header: &Header| match header.secret {
            Some(_) => header.clone(),
            None => Header { value: String::new(), ..header.clone() },
        };
        check_headers(self.expired.iter().map(lapsed)).map_err(|problem| format!("expired: {problem}"))?;
        check_headers(self.access.headers.iter().cloned())?;
        check_statuses("expect_expired", &self.expect_expired)?;
        let mut requests = self.requests.iter().zip(1..);
        requests.try_for_each(|(it, number)| it.check().map_err(|problem| format!("request {number}: {problem}")))
    }
}

impl Request {
    fn check(&self) -> Result<(), String> {
        if self.method.is_empty() || self.method == "CONNECT" || !self.method.bytes().all(|it| it.is_ascii_uppercase())
        {
            return Err("its method must be a word in capitals, such as GET or POST".to_owned());
        }
        let (path, query) = self.path.split_once('?').unwrap_or((&self.path, ""));
        if path.contains("://") {
            return Err("its path follows the workload's url, so it has no scheme or host".to_owned());
        }
        Workload::default().server(&format!("host?{query}"), Cluster::default()).check()?;
        within("weight", self.weight, 1e-6..=1e6)?;
        within("the bytes of its body", self.body.len(), 0..=16 << 20)?;
        check_statuses("expect", &self.expect)?;
        let header =
            |(name, value): (&String, &String)| Header { name: name.clone(), value: value.clone(), secret: None };
        check_headers(self.headers.iter().map(header))
    }
}

fn check_statuses(key: &str, statuses: &[u16]) -> Result<(), String> {
    statuses.iter().try_for_each(|&status| within(&format!("each status of {key}"), status, 200..=599))
}

/// Holds `headers` to the rules for those of a source.
fn check_headers(headers: impl Iterator<Item = Header>) -> Result<(), String> {
    let access = Access { headers: headers.collect(), ..Access::default() };
    if let Some(header) = access.headers.iter().find(|it| FRAMING.contains(&it.name.to_lowercase().as_str())) {
        return Err(format!("the header {} is the driver's to set", header.name));
    }
    Workload { access, ..Workload::default() }.server("host", Cluster::default()).check()
}
