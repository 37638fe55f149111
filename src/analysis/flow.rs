//! What follows from the edges alone, each part found when it is first needed.

use std::cell::OnceCell;
use std::rc::Rc;

use super::dominators::Dominators;
use super::frequency::Frequencies;
use super::loops::Loops;
use crate::ir::{Context, Function};

/// Passes hand it on until an edge changes. The default one is current for no function.
#[derive(Default)]
pub struct Flow {
    cfg_revision: u64,
    loops: OnceCell<Rc<Loops>>,
    frequencies: OnceCell<Frequencies>,
}

impl Flow {
    pub fn of(func: &Function) -> Flow {
        Flow { cfg_revision: func.cfg_revision(), ..Flow::default() }
    }

    pub fn is_current(&self, func: &Function) -> bool {
        self.cfg_revision == func.cfg_revision()
    }

    pub fn loops(&self, func: &Function, dom: &Dominators) -> &Rc<Loops> {
        self.loops.get_or_init(|| {
            debug_assert!(self.is_current(func) && dom.is_current(func));
            Loops::new(func, dom).into()
        })
    }

    /// As they were when first asked for, which may be after a pass has begun to change edges.
    #[inline]
    pub fn frequencies(&self, func: &Function, cx: &Context, dom: &Dominators, trips: f32) -> &Frequencies {
        self.frequencies.get_or_init(|| {
            let dom = &dom.current(func);
            let loops = if self.is_current(func) {
                self.loops(func, dom).clone()
            } else {
                Loops::new(func, dom).into()
            };
            Frequencies::new(func, cx, dom, loops, trips)
        })
    }
}
