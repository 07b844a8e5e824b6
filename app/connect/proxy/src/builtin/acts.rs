//! Faults and reroutes on the built-in proxy. They live in this process, so none needs an undo step.

use std::cell::RefCell;
use std::sync::Arc;

use shakedown_definitions::rig::{Act, Deployer, Expiry, Injector, Offer, Preview, Proof, Reply, Undo, done};
use shakedown_definitions::{Fault, Reconfiguration, ReconfigurationKind, Way};

use super::board::{Board, Upstream};
use super::site::Proxies;
use super::strike::{Strike, needs_http};

impl Injector for Proxies {
    fn way(&self) -> Way {
        Way::Proxy
    }

    fn prepare<'a>(&'a self, fault: &'a Fault) -> Reply<'a, Box<dyn Act>> {
        Box::pin(async move {
            crate::check_fault(Way::Proxy, fault)?;
            let service = &fault.service;
            let (proxy, board) = self.before(service).ok_or_else(|| format!("{service} has no proxy"))?;
            if needs_http(fault.kind) && !proxy.http {
                return Err(
                    format!("it strikes single requests: set proxy.http = true if {service} speaks HTTP").into()
                );
            }
            let reach = format!("traffic through {} to {}", proxy.listen, proxy.upstream);
            let (board, fault, seed) = (board.clone(), fault.clone(), self.seed);
            Ok(Box::new(Disturbance { board, fault, seed, reach, strike: RefCell::default() }) as Box<dyn Act>)
        })
    }
}

struct Disturbance {
    board: Arc<Board>,
    fault: Fault,
    seed: u64,
    reach: String,
    strike: RefCell<Option<Arc<Strike>>>,
}

impl Act for Disturbance {
    fn preview(&self) -> Preview {
        Preview::new(&self.reach, Expiry::WithShakedown)
    }

    fn undo_step(&self) -> Option<Undo> {
        None
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(async {
            self.board.require_open()?;
            let strike = Arc::new(Strike::new(self.fault.clone(), self.seed));
            self.board.post(&strike)?;
            self.strike.replace(Some(strike));
            Ok(())
        })
    }

    fn review(&self) -> Reply<'_, Proof> {
        Box::pin(async {
            self.board.require_open()?;
            self.board.take_trouble()?;
            let strike = self.strike.borrow().clone().ok_or_else(|| "it does not hold".to_owned())?;
            Ok(Proof::Seen(Some(strike.account(self.board.is_http)?)))
        })
    }

    fn undo(&self) -> Reply<'_, ()> {
        self.strike.take().inspect(|strike| self.board.lift(strike));
        done(())
    }
}

impl Deployer for Proxies {
    fn reconfigure<'a>(&'a self, change: &'a Reconfiguration) -> Offer<'a> {
        let is_ours = change.kind == ReconfigurationKind::Reroute && !change.is_by_command();
        let (proxy, board) = self.before(&change.service).filter(|_| is_ours)?;
        Some(Box::pin(async move {
            let Reconfiguration { service, to, object, manifest, patch, run, .. } = change;
            if !(object.is_empty() && manifest.is_none() && patch.is_null() && run.is_empty()) {
                return Err("the reroute of a proxy takes no object, manifest, patch or run".to_owned().into());
            }
            let lack = || format!("{to} has no proxy, whose upstream would say where it is: give it one");
            let upstream = &self.before(to).ok_or_else(lack)?.0.upstream;
            if *upstream == proxy.upstream {
                return Err(format!("the traffic of {service} goes to {upstream} already").into());
            }
            self.check_route(proxy, upstream).await?;
            let reach = format!("traffic through {} goes to {upstream} in place of {}", proxy.listen, proxy.upstream);
            Ok(Box::new(Reroute { board: board.clone(), to: upstream.as_str().into(), reach }) as Box<dyn Act>)
        }))
    }
}

struct Reroute {
    board: Arc<Board>,
    to: Upstream,
    reach: String,
}

impl Act for Reroute {
    fn preview(&self) -> Preview {
        let mut preview = Preview::new(&self.reach, Expiry::WithShakedown);
        if !self.board.is_http {
            preview.warnings.push("open connections are reset, then and when it is taken back".to_owned());
        }
        preview
    }

    fn undo_step(&self) -> Option<Undo> {
        None
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(async {
            self.board.require_open()?;
            self.board.reroute(&self.to);
            Ok(())
        })
    }

    fn undo(&self) -> Reply<'_, ()> {
        self.board.unroute(&self.to);
        done(())
    }
}
