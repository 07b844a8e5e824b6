//! What each service does for a call: whom it calls in turn, and how it copes when they fail.

use shakedown_signals::Level;

use crate::call::{Failure, Handling, Outcome};
use crate::config::Service;

/// The share of products that the cache does not hold.
const CACHE_MISSES: f64 = 0.2;
/// Milliseconds until a call to an address where nothing listens is given up.
const DEAD_ADDRESS: f64 = 400.0;
/// Milliseconds of processor time that signing a new token takes.
const SIGNING: f64 = 12.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Browse,
    AddToCart,
    PlaceOrder,
    ReadCart,
    Charge,
    Ship,
    Get,
    Query,
    Write,
    RenewSession,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Browse => "browse",
            Self::AddToCart => "add_to_cart",
            Self::PlaceOrder => "place_order",
            Self::ReadCart => "read_cart",
            Self::Charge => "charge",
            Self::Ship => "ship",
            Self::Get => "get",
            Self::Query => "query",
            Self::Write => "write",
            Self::RenewSession => "renew_session",
        }
    }

    /// Its HTTP method and path.
    pub fn route(self) -> (&'static str, &'static str) {
        match self {
            Self::Browse => ("GET", "/products"),
            Self::AddToCart => ("POST", "/cart/items"),
            Self::PlaceOrder => ("POST", "/orders"),
            Self::ReadCart => ("GET", "/cart/items"),
            Self::Charge => ("POST", "/charges"),
            Self::Ship => ("POST", "/shipments"),
            Self::Get => ("GET", "/entries"),
            Self::Query => ("GET", "/rows"),
            Self::Write => ("POST", "/rows"),
            Self::RenewSession => ("POST", "/sessions"),
        }
    }
}

/// What `service` is asked to do.
pub fn served_by(service: Service) -> &'static [Operation] {
    use {Operation::*, Service::*};
    match service {
        Gateway => &[Browse, AddToCart, PlaceOrder],
        Catalogue => &[Browse],
        Cart => &[AddToCart, ReadCart],
        Checkout => &[PlaceOrder],
        Payment | Backup => &[Charge],
        Shipping => &[Ship],
        Cache => &[Get],
        Database => &[Query, Write, RenewSession],
    }
}

/// Makes the calls that the service needs once its own work is done.
pub async fn follow(this: &Handling<'_>) -> Outcome {
    use {Operation::*, Service::*};
    match (this.service, this.request.operation) {
        (Gateway, Browse) => with_retry(this, Catalogue, Browse).await,
        (Gateway, AddToCart) => with_retry(this, Cart, AddToCart).await,
        // An order is not safe to place twice.
        (Gateway, PlaceOrder) => this.call(Checkout, PlaceOrder).await,
        (Catalogue, _) | (Cart, ReadCart) => read_through_cache(this).await,
        (Cart | Shipping, _) => with_retry(this, Database, Write).await,
        (Checkout, _) => {
            with_retry(this, Cart, ReadCart).await?;
            charge(this).await?;
            with_retry(this, Shipping, Ship).await
        }
        _ => Ok(()),
    }
}

async fn with_retry(this: &Handling<'_>, service: Service, operation: Operation) -> Outcome {
    match this.call(service, operation).await {
        Err(failure) if this.has_time_left() => {
            this.log(Level::Warning, &format!("call to {} failed, retrying: {}", service.name(), failure.words()));
            this.call(service, operation).await
        }
        outcome => outcome,
    }
}

async fn read_through_cache(this: &Handling<'_>) -> Outcome {
    match this.call(Service::Cache, Operation::Get).await {
        Ok(()) if !this.chance(CACHE_MISSES) => return Ok(()),
        Ok(()) => {}
        Err(failure) => this.log(Level::Warning, &format!("cache failed, reading the database: {}", failure.words())),
    }
    with_retry(this, Service::Database, Operation::Query).await
}

async fn charge(this: &Handling<'_>) -> Outcome {
    let config = &this.system.config;
    let Err(failure) = this.call(Service::Payment, Operation::Charge).await else { return Ok(()) };
    this.log(Level::Warning, &format!("payment failed, forwarding to the backup: {}", failure.words()));
    if this.chance(config.forwards_dropped) {
        Err(Failure::Reset)
    } else if this.chance(config.forwards_misaddressed) {
        call_dead_address(this).await
    } else {
        this.call(Service::Backup, Operation::Charge).await
    }
}

/// Gets a fresh token for a call whose own has lapsed.
pub async fn renew_session(this: &Handling<'_>) -> Outcome {
    let config = &this.system.config;
    this.log(Level::Warning, "token expired, renewing the session");
    if this.chance(config.renewals_misaddressed) {
        return call_dead_address(this).await;
    }
    if this.service == Service::Database {
        this.work(1.0, 1.0).await?;
    } else {
        this.call(Service::Database, Operation::RenewSession).await?;
    }
    this.work(SIGNING, 0.0).await?;
    if this.chance(config.renewals_stale) {
        // Only the deadline ends this.
        loop {
            this.work(4.0, 0.0).await?;
            this.pause(40.0).await?;
        }
    }
    Ok(())
}

async fn call_dead_address(this: &Handling<'_>) -> Outcome {
    this.pause(DEAD_ADDRESS).await?;
    Err(Failure::Unreachable)
}
