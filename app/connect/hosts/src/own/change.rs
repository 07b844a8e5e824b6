//! An act on a service that Shakedown runs itself.

use std::rc::Rc;

use shakedown_definitions::rig::{Act, Expiry, Preview, Reply, Undo};

use super::{Layer, Own};

pub struct Change {
    own: Rc<Own>,
    layer: Rc<Layer>,
}

impl Change {
    pub fn new(own: &Rc<Own>, layer: Layer) -> Self {
        Self { own: Rc::clone(own), layer: Rc::new(layer) }
    }
}

impl Act for Change {
    fn preview(&self) -> Preview {
        let reach = match &*self.layer {
            Layer::Version(command) | Layer::Modified(command) => {
                format!("{} starts anew with {command}", self.own.name)
            }
            _ => self.own.reach(),
        };
        Preview::new(reach, Expiry::WithShakedown)
    }

    fn undo_step(&self) -> Option<Undo> {
        None
    }

    fn apply(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let (own, layer) = (&self.own, &*self.layer);
            match layer {
                Layer::Killed | Layer::Deleted | Layer::Restarted if own.id().is_none() => {
                    return Err(format!("{} does not run", own.name).into());
                }
                // Also where the command stays, so that both versions are treated alike.
                Layer::Version(_) | Layer::Modified(_) | Layer::RolledBack | Layer::Restarted => {
                    own.must_restart.set(true)
                }
                _ => {}
            }
            own.layers.borrow_mut().push(Rc::clone(&self.layer));
            own.settle().await?;
            if matches!(layer, Layer::Version(_)) { own.serves().await } else { Ok(()) }
        })
    }

    fn undo(&self) -> Reply<'_, ()> {
        Box::pin(async {
            let own = &self.own;
            let position = own.layers.borrow().iter().position(|open| Rc::ptr_eq(open, &self.layer));
            if let Some(Layer::Version(_)) = position.map(|at| own.layers.borrow_mut().remove(at)).as_deref() {
                own.must_restart.set(true);
            }
            own.settle().await?;
            own.serves().await
        })
    }
}
