//! The shop's services and all that a version of it can set. Times are in milliseconds and memory in MiB.

use std::ops::{Index, IndexMut};

use shakedown_signals::names::{self, NameError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Gateway,
    Catalogue,
    Cart,
    Checkout,
    Payment,
    Backup,
    Shipping,
    Cache,
    Database,
}

impl Service {
    pub const ALL: [Self; 9] = [
        Self::Gateway,
        Self::Catalogue,
        Self::Cart,
        Self::Checkout,
        Self::Payment,
        Self::Backup,
        Self::Shipping,
        Self::Cache,
        Self::Database,
    ];
    const NAMES: [&str; 9] =
        ["gateway", "catalogue", "cart", "checkout", "payment", "backup", "shipping", "cache", "database"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn named(name: &str) -> Result<Self, NameError> {
        names::find("service", name, Self::NAMES.into_iter()).map(|position| Self::ALL[position])
    }
}

/// One value for each service.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PerService<T>([T; 9]);

impl<T> PerService<T> {
    pub fn from_fn(value: impl FnMut(Service) -> T) -> Self {
        Self(Service::ALL.map(value))
    }
}

impl<T> Index<Service> for PerService<T> {
    type Output = T;

    fn index(&self, service: Service) -> &T {
        &self.0[service as usize]
    }
}

impl<T> IndexMut<Service> for PerService<T> {
    fn index_mut(&mut self, service: Service) -> &mut T {
        &mut self.0[service as usize]
    }
}

/// What each instance of a service is given, and what a call costs it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub instances: usize,
    pub workers: usize,
    pub cores: f64,
    pub memory_limit: f64,
    pub memory_at_rest: f64,
    /// Processor time for one call.
    pub work: f64,
    /// Disk time for one call.
    pub disk: f64,
    /// How long a caller waits for a reply.
    pub timeout: f64,
}

impl Budget {
    fn of(service: Service) -> Self {
        let usual = Self {
            instances: 2,
            workers: 32,
            cores: 1.6,
            memory_limit: 1_024.0,
            memory_at_rest: 300.0,
            work: 8.0,
            disk: 0.2,
            timeout: 800.0,
        };
        match service {
            Service::Gateway => Self { workers: 128, cores: 2.0, work: 3.0, timeout: 3_000.0, ..usual },
            Service::Catalogue | Service::Shipping => usual,
            Service::Cart => Self { work: 10.0, ..usual },
            Service::Checkout => Self { workers: 64, work: 12.0, timeout: 2_000.0, ..usual },
            Service::Payment | Service::Backup => Self { instances: 1, work: 16.0, ..usual },
            Service::Cache => Self { instances: 1, work: 0.6, disk: 0.0, timeout: 300.0, ..usual },
            Service::Database => Self {
                instances: 1,
                workers: 64,
                cores: 3.0,
                memory_limit: 4_096.0,
                memory_at_rest: 1_200.0,
                work: 2.0,
                disk: 2.5,
                timeout: 500.0,
            },
        }
    }
}

/// One version of the shop.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub budgets: PerService<Budget>,
    /// How long a caller tries to connect to an instance that is not there.
    pub connect_timeout: f64,
    /// How long after a packet is lost it is first sent again.
    pub resend_after: f64,
    /// The share of session renewals that are addressed to a database that does not exist.
    pub renewals_misaddressed: f64,
    /// The share of session renewals whose new token is expired too.
    pub renewals_stale: f64,
    /// The share of failed payments that are not forwarded to the backup.
    pub forwards_dropped: f64,
    /// The share of forwarded payments that are addressed to a backup that does not exist.
    pub forwards_misaddressed: f64,
    /// Whether services log when they begin a call, and not only when they end it.
    pub verbose: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            budgets: PerService::from_fn(Budget::of),
            connect_timeout: 40.0,
            resend_after: 60.0,
            renewals_misaddressed: 0.0,
            renewals_stale: 0.0,
            forwards_dropped: 0.0,
            forwards_misaddressed: 0.0,
            verbose: false,
        }
    }
}
