//! Constants, and the pure operators on whole values.

use smallvec::SmallVec;

use super::value::{field_lanes, lane_count, lane_types, lane_width, reinterpret};
use super::{Datum, Lane, Machine, Provenance, Side, Stop};
use crate::ir::{Constant, ConstantKind, Flags, GlobalKind, Int, Op, Type, TypeKind};
use crate::semantics;

/// A value with its type.
pub type Typed = (Type, Datum);

pub(super) const SCALABLE: &str = "the length of a scalable vector";

impl Machine<'_> {
    /// The reader bounds how deeply constants nest.
    pub(super) fn constant(&mut self, constant: &Constant) -> Result<Datum, Stop> {
        let (cx, ty) = (self.cx(), constant.ty);
        let fill = |make: fn(u32) -> Lane| -> Result<Datum, Stop> {
            let lane = |ty: Type| {
                lane_width(cx, ty).map(make).map(|lane| if ty.is_ptr() { lane.as_pointer() } else { lane })
            };
            lane_types(cx, ty)?.into_iter().map(lane).collect()
        };
        match &constant.kind {
            ConstantKind::Bits(bits) => Ok(Datum::from_elem(Lane::new(*bits), lane_types(cx, ty)?.len())),
            ConstantKind::Null => fill(|width| Lane::new(Int::zero(width))),
            ConstantKind::Undef => fill(Lane::undef),
            ConstantKind::Poison => fill(Lane::poison),
            ConstantKind::Bytes(bytes) => {
                Ok(bytes.iter().map(|&byte| Lane::new(Int::new(8, byte.into()))).collect())
            }
            ConstantKind::Global(global) => {
                let data = &cx.globals[self.program.resolve(*global)];
                if matches!(data.kind, GlobalKind::Alias) {
                    self.doubt("it uses an alias");
                }
                if self.scope.altered.contains(data.name.as_str()) {
                    self.doubt("it uses a global that the two modules declare differently");
                }
                Ok(Datum::from_elem(self.world.global(cx, data)?, lane_count(ty)))
            }
            ConstantKind::Aggregate(parts) => {
                let mut lanes = Datum::new();
                for part in parts.iter() {
                    lanes.extend(self.constant(part)?);
                }
                Ok(lanes)
            }
            ConstantKind::Expr(expr) => {
                let operands = expr.operands.iter().map(|operand| Ok((operand.ty, self.constant(operand)?)));
                let operands = operands.collect::<Result<Vec<_>, Stop>>()?;
                self.compute(expr.op, expr.flags, ty, &operands)
            }
            ConstantKind::Other { text, .. } if ty.is_ptr() => {
                if !text.starts_with("blockaddress") {
                    self.doubt("it uses inline assembly or an unusual constant");
                }
                Ok([self.world.label(text, lane_width(cx, ty)?)?].into())
            }
            ConstantKind::Other { .. } if lane_types(cx, ty)?.is_empty() => Ok(Datum::new()),
            ConstantKind::Other { .. } => Err(Stop::Unsupported("an unusual constant")),
        }
    }

    pub(super) fn compute(
        &mut self,
        op: Op,
        flags: Flags,
        ty: Type,
        operands: &[Typed],
    ) -> Result<Datum, Stop> {
        let (cx, count) = (self.cx(), lane_count(ty));
        let (first_ty, first) = &operands[0];
        let (last_ty, last) = &operands[operands.len() - 1];
        // A scalar operand of a vector operation stands for every lane.
        let across = |at: usize| -> SmallVec<[Lane; 3]> {
            operands.iter().map(|(_, value)| value[at % value.len()]).collect()
        };
        match op {
            Op::BitCast => reinterpret(cx, &mut first.clone(), ty),
            Op::Freeze => Ok(first.iter().map(|&lane| self.freeze(lane)).collect()),
            Op::Select => {
                let lanes = lane_types(cx, ty)?.into_iter().enumerate();
                lanes.map(|(at, ty)| self.lanewise(op, flags, ty, ty, &across(at))).collect()
            }
            Op::Gep(source) => (0..count).map(|at| self.address(source, flags, ty, &across(at))).collect(),
            Op::ExtractValue(path) => Ok(first[field_lanes(cx, *first_ty, &path)?].into()),
            Op::InsertValue(path) => {
                let mut whole = first.clone();
                whole[field_lanes(cx, ty, &path)?].copy_from_slice(last);
                Ok(whole)
            }
            Op::ExtractElement => {
                let picked = self.index(last[0], *first_ty).map(|at| first[at]);
                Ok([picked.unwrap_or(Lane::poison(first[0].width()))].into())
            }
            Op::InsertElement => {
                let at = self.index(last[0], ty);
                let lane =
                    |(index, &lane): (usize, &Lane)| if at == Some(index) { operands[1].1[0] } else { lane };
                Ok(first.iter().enumerate().map(lane).map(|lane| lane.poisoned_if(at.is_none())).collect())
            }
            Op::ShuffleVector => {
                let pick = |selector: &Lane| {
                    let at = selector.defined()?.unsigned() as usize;
                    first.iter().chain(&operands[1].1).nth(at).copied()
                };
                Ok(last
                    .iter()
                    .map(|selector| pick(selector).unwrap_or(Lane::poison(first[0].width())))
                    .collect())
            }
            _ if let Some(op) = op.reduces_by() => {
                if first_ty.lanes().is_some_and(|lanes| lanes.scalable) {
                    self.ledger.gap(SCALABLE);
                }
                let combine = |so_far, &lane: &Lane| self.lanewise(op, flags, ty, ty, &[so_far, lane]);
                Ok([first[1..].iter().try_fold(first[0], combine)?].into())
            }
            _ => {
                let parts = match op.fields() {
                    Some([value, overflow]) => SmallVec::from([(value, *last_ty), (overflow, Type::bool())]),
                    None => SmallVec::<[_; 2]>::from_slice(&[(op, ty)]),
                };
                let lanes = parts.into_iter().flat_map(|part| (0..last.len()).map(move |at| (part, at)));
                lanes
                    .map(|((op, ty), at)| {
                        self.lanewise(op, flags, last_ty.scalar(), ty.scalar(), &across(at))
                    })
                    .collect()
            }
        }
    }

    fn freeze(&mut self, lane: Lane) -> Lane {
        self.choices.settle(if lane.poison { Lane::undef(lane.width()) } else { lane })
    }

    /// The lane of a vector that `index` names, or `None` if the result may be poison.
    fn index(&mut self, index: Lane, vector: Type) -> Option<usize> {
        if vector.lanes().is_some_and(|lanes| lanes.scalable) {
            self.doubt("the length of a scalable vector is up to the target");
            if !index.bits.is_zero() {
                self.ledger.gap(SCALABLE);
            }
        }
        let index = self.forget_provenance(index);
        let index = if self.side == Side::Target { self.choices.settle(index) } else { index };
        usize::try_from(index.defined()?.unsigned()).ok().filter(|&at| at < lane_count(vector))
    }

    /// One lane of a `getelementptr`.
    fn address(&mut self, source: Type, flags: Flags, ty: Type, operands: &[Lane]) -> Result<Lane, Stop> {
        let width = operands[0].width();
        if operands.iter().any(|lane| lane.poison) {
            return Ok(Lane::poison(width));
        }
        let mut operands = SmallVec::<[Lane; 4]>::from_slice(operands);
        operands[1..].iter_mut().for_each(|index| *index = self.forget_provenance(*index));
        let exact =
            self.over_undef(&operands, |machine, operands| machine.offset(source, flags, ty, operands))?;
        Ok(exact.unwrap_or(Lane::undef(width).poisoned_if(!flags.is_empty())))
    }

    fn offset(&mut self, source: Type, flags: Flags, ty: Type, operands: &[Lane]) -> Result<Lane, Stop> {
        const UNSIZED: Stop = Stop::Unsupported("an offset of no fixed size");
        let (cx, base) = (self.cx(), operands[0]);
        let width = cx.index_width(ty).ok_or(UNSIZED)?.min(base.width());
        let mut wrap = flags & Flags::NUW;
        wrap.set(Flags::NSW, flags.contains(Flags::NUSW));
        let mut poison = false;
        let mut apply = |op, operands: &[Int]| {
            poison |= semantics::is_poison(op, wrap, operands, width);
            semantics::evaluate(op, operands, width)
        };

        let mut steps = SmallVec::<[Int; 4]>::new();
        let (mut inner, mut total) = (source, Int::zero(width));
        for (position, index) in operands[1..].iter().map(|lane| lane.bits).enumerate() {
            let container = inner;
            if position > 0 {
                inner = cx.element(container, index.unsigned() as u64).ok_or(UNSIZED)?;
            }
            let step = if position > 0 && matches!(cx.resolve(container).kind(), TypeKind::Struct { .. }) {
                Int::new(width, cx.field_offset(container, index.unsigned() as usize).ok_or(UNSIZED)?.into())
            } else {
                let index =
                    if index.width() > width { apply(Op::Trunc, &[index]) } else { index.sext(width) };
                apply(Op::Mul, &[index, Int::new(width, cx.alloc_size(inner).ok_or(UNSIZED)?.into())])
            };
            total = apply(Op::Add, &[total, step]);
            steps.push(step);
        }

        let high = base.bits & !Int::low_mask(base.width(), width);
        let mut address = base.bits.zext(width);
        let moves = match self.side {
            Side::Source => operands[1..].iter().any(|index| !index.bits.is_zero()),
            Side::Target => steps.iter().any(|step| !step.is_zero()),
        };
        let owner = if self.side == Side::Source { self.owner(base, 0) } else { base.provenance };
        let escapes = |at| flags.contains(Flags::INBOUNDS) && moves && !self.may_hold(owner, ty, at);
        poison |= escapes(base.bits);
        for step in steps {
            let next = address + step;
            poison |= flags.contains(Flags::NUW) && next < address;
            poison |= flags.contains(Flags::NUSW) && (next < address) != step.is_negative();
            address = next;
            poison |= escapes(high | address.zext(base.width()));
        }
        if base.is_local() && moves && !flags.is_empty() && !flags.contains(Flags::INBOUNDS) {
            let moved = Lane { bits: high | address.zext(base.width()), ..base };
            if self.locate(moved, 0).is_err() {
                self.doubt("whether an offset wraps depends on where a stack slot lies");
            }
        }
        Ok(Lane { bits: high | address.zext(base.width()), ..base }.poisoned_if(poison))
    }

    /// Whether `address` is in bounds of `object`. Of an unknown object only the target assumes it.
    fn may_hold(&self, object: Provenance, ty: Type, address: Int) -> bool {
        self.inspect(object, |object| object.offset_of(address, 0).is_some()).unwrap_or_else(|| {
            let null_is_valid = ty.address_space() != Some(0) || self.has_attribute("null_pointer_is_valid");
            self.side == Side::Target && (null_is_valid || !address.is_zero())
        })
    }
}
