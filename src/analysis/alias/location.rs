//! The bytes that an instruction accesses.

use smallvec::SmallVec;

use super::origin::Origin;
use super::tags::Tags;
use crate::analysis::address::{self, Address, Base};
use crate::analysis::view::View;
use crate::ir::{Block, Context, Function, GlobalKind, Op, Value};

/// The bytes that an instruction accesses through one pointer.
#[derive(Clone, Debug)]
pub struct Location {
    pub address: Address,
    /// `None` for any part of the object, before the address or after.
    pub size: Option<u64>,
    pub origin: Origin,
    /// The instruction that accesses them.
    pub inst: Value,
    pub(super) tags: Tags,
}

impl Location {
    pub fn new(func: &Function, cx: &Context, inst: Value, pointer: Value, size: Option<u64>) -> Location {
        let address = Address::of(func, cx, pointer);
        Location {
            origin: Origin::of_access(func, cx, address.base),
            address,
            size,
            inst,
            tags: Tags::of(&func[inst]),
        }
    }

    /// That of a load or a store.
    pub fn of(func: &Function, cx: &Context, access: Value) -> Option<Location> {
        let (pointer, ty) = address::accessed(func, access)?;
        Some(Location::new(func, cx, access, pointer, cx.store_size(ty)))
    }

    /// All memory, even that which the module cannot reach.
    pub fn anywhere(inst: Value) -> Location {
        let address = Address { base: Base::Value(inst), offset: 0, terms: SmallVec::new(), width: 64 };
        Location { address, size: None, origin: Origin::Unknown, inst, tags: Tags::default() }
    }

    /// The same bytes, as the values at the end of `from` name them on the way into `join`.
    pub fn across_edge(&self, View { func, cx, dom }: View, from: Block, join: Block) -> Option<Location> {
        let is_above = |value| func.block_of(value).is_none_or(|home| dom.strictly_dominates(home, join));
        if !self.address.terms.iter().all(|&(index, _)| is_above(index)) {
            return None;
        }
        let mut location = match self.address.base {
            Base::Value(base) if !is_above(base) => {
                if func[base].op != Op::Phi || func.block_of(base) != Some(join) {
                    return None;
                }
                self.rebased(func, cx, func.incoming(base, from)?)
            }
            _ => self.clone(),
        };
        if dom.goes_back(from, join) {
            location.tags = self.tags.without_scopes();
        }
        Some(location)
    }

    /// The bytes that the access would touch if its base were `pointer`.
    pub fn rebased(&self, func: &Function, cx: &Context, pointer: Value) -> Location {
        let mut address = Address::of(func, cx, pointer);
        address.advance(self.address.offset);
        address.terms.extend(self.address.terms.iter().copied());
        address.terms.sort_unstable();
        Location { origin: Origin::of_access(func, cx, address.base), address, ..*self }
    }

    /// The same bytes, for an access that the metadata does not speak of.
    pub fn untagged(self) -> Location {
        Location { tags: Tags::default(), ..self }
    }

    /// Where `inner` starts in this location, if all of it is inside.
    pub fn position_of(&self, inner: &Location) -> Option<u64> {
        inner.position_in(&self.address, self.size?)
    }

    /// Where it starts in the `size` bytes from `address` on, if all of it is inside.
    pub fn position_in(&self, address: &Address, size: u64) -> Option<u64> {
        let start = u64::try_from(self.address.distance_from(address)?).ok()?;
        (start.checked_add(self.size?)? <= size).then_some(start)
    }

    /// Whether a write there may be the one that the `initializes` of a parameter promises.
    pub fn may_initialize(&self, func: &Function, cx: &Context) -> bool {
        let is_promised =
            |param| address::param_attributes(func, cx, param).is_some_and(|found| found.has("initializes"));
        match (self.origin, self.address.base) {
            (Origin::Global(_), _) => false,
            (Origin::Local(root), _) => is_promised(root),
            (_, Base::Value(base)) if matches!(func[base].op, Op::Param(_)) => is_promised(base),
            _ => func.params().iter().copied().any(is_promised),
        }
    }

    /// Whether nothing changes these bytes while the function runs.
    pub fn is_constant(&self, func: &Function, cx: &Context) -> bool {
        match self.origin {
            Origin::Global(global) => {
                matches!(&cx.globals[global].kind, GlobalKind::Variable(variable) if variable.constant)
            }
            Origin::Local(object) => address::param_attributes(func, cx, object)
                .is_some_and(|attributes| attributes.has("noalias") && attributes.has("readonly")),
            _ => false,
        }
    }
}
