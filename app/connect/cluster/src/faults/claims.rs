//! What the faults of this process hold just now, so that no two of them share it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

/// For each thing that is held, such as "the network of the pod cart-0", the name of its fault.
#[derive(Clone, Default)]
pub(super) struct Claims(Rc<RefCell<BTreeMap<String, String>>>);

/// The things that one fault needs for itself.
pub(super) struct Claim {
    all: Claims,
    fault: String,
    things: Vec<String>,
    is_taken: Cell<bool>,
}

impl Claims {
    /// A claim that is not yet taken, unless another fault holds one of its things.
    pub fn ask(&self, fault: String, things: Vec<String>) -> Result<Claim, String> {
        let claim = Claim { all: self.clone(), fault, things, is_taken: Cell::new(false) };
        claim.check().map(|()| claim)
    }
}

impl Claim {
    fn check(&self) -> Result<(), String> {
        let all = self.all.0.borrow();
        match self.things.iter().find_map(|thing| all.get_key_value(thing)) {
            Some((thing, fault)) => Err(format!("the fault {fault:?} already holds {thing}: end that first")),
            None => Ok(()),
        }
    }

    pub fn take(&self) -> Result<(), String> {
        if !self.is_taken.get() {
            self.check()?;
            self.all.0.borrow_mut().extend(self.things.iter().map(|thing| (thing.clone(), self.fault.clone())));
            self.is_taken.set(true);
        }
        Ok(())
    }

    pub fn release(&self) {
        if self.is_taken.replace(false) {
            let mut all = self.all.0.borrow_mut();
            self.things.iter().for_each(|thing| drop(all.remove(thing)));
        }
    }
}
