//! Follows each lane of a vector back through insertions, extractions and shuffles.

use smallvec::SmallVec;

use crate::egraph::site::Site;
use crate::egraph::terms::Item;
use crate::ir::{Constant, Flags, Function, Int, Op, Type, Value};

/// Enough to follow a lane back through an insertion for each lane of the widest vector.
const MAX_STEPS: usize = MAX_LANES as usize;
/// The bytes of the widest vector register, of 512 bits.
const MAX_LANES: u32 = 64;

/// Where a lane comes from.
#[derive(Clone, PartialEq)]
enum LaneSource {
    Constant(Constant),
    Scalar(Value),
    Lane(Value, u32),
}

/// A vector whose lanes come from two vectors at most is one shuffle, or one insertion, or nothing.
pub fn gather(site: &mut Site, inst: Value) -> Option<Item> {
    let (func, ty) = (site.func, site.func[inst].ty);
    let count = ty.lanes().filter(|lanes| !lanes.scalable && lanes.count <= MAX_LANES)?.count;
    let lanes: Vec<LaneSource> = (0..count).map(|lane| trace(func, inst, lane)).collect();
    let constants = |filler: &Constant| {
        let constant = |lane: &LaneSource| {
            if let LaneSource::Constant(constant) = lane { constant.clone() } else { filler.clone() }
        };
        Constant::aggregate(ty, lanes.iter().map(constant).collect())
    };
    let poison = Constant::poison(ty.scalar());
    let is_free = |lane: &LaneSource| *lane == LaneSource::Constant(poison.clone());
    let mut vectors = SmallVec::<[Value; 2]>::new();
    let mut scalars = SmallVec::<[(u32, Value); 2]>::new();
    for (at, lane) in (0..).zip(&lanes) {
        match *lane {
            LaneSource::Lane(vector, _) if vector == inst => return None,
            LaneSource::Lane(vector, _) if !vectors.contains(&vector) => vectors.push(vector),
            LaneSource::Scalar(scalar) => scalars.push((at, scalar)),
            _ => {}
        }
    }
    let is_in_place = |(at, lane): (u32, &LaneSource)| match lane {
        LaneSource::Lane(_, from) => *from == at,
        LaneSource::Constant(_) => is_free(lane),
        LaneSource::Scalar(_) => true,
    };
    let has_constants = lanes.iter().any(|lane| matches!(lane, LaneSource::Constant(_)) && !is_free(lane));
    if let ([], [(_, scalar), _, ..]) = (&vectors[..], &scalars[..])
        && scalars.iter().all(|other| other.1 == *scalar)
    {
        let others = site.constant(constants(&poison));
        return Some(spread(site, *scalar, others, &lanes, ty));
    }
    let mut result = match vectors[..] {
        [] => site.constant(constants(&poison)),
        [only] if func[only].ty == ty && (0..).zip(&lanes).all(is_in_place) => only.into(),
        [first, ref rest @ ..] => {
            let source = func[first].ty;
            let second = match (rest, has_constants) {
                (&[], false) => site.constant(Constant::poison(source)),
                (&[], true) if source == ty => site.constant(constants(&poison)),
                (&[second], false) if func[second].ty == source => second.into(),
                _ => return None,
            };
            let offset = source.lanes().filter(|lanes| !lanes.scalable)?.count;
            let index = |(at, lane): (u32, &LaneSource)| match *lane {
                LaneSource::Lane(vector, from) => {
                    Constant::int(Int::new(32, (if vector == first { from } else { offset + from }).into()))
                }
                LaneSource::Constant(_) if !is_free(lane) => {
                    Constant::int(Int::new(32, (offset + at).into()))
                }
                _ => Constant::poison(Type::int(32)),
            };
            let mask = site.constant(Constant::aggregate(
                ty.with_scalar(Type::int(32)),
                (0..).zip(&lanes).map(index).collect(),
            ));
            site.term(Op::ShuffleVector, ty, Flags::empty(), &[first.into(), second, mask])
        }
    };
    for (at, scalar) in scalars {
        let index = site.int(Int::new(64, at.into()));
        result = site.term(Op::InsertElement, ty, Flags::empty(), &[result, scalar.into(), index]);
    }
    Some(result)
}

/// One insertion of `scalar`, and a shuffle that puts it in its lanes and takes the rest from `others`.
fn spread(site: &mut Site, scalar: Value, others: Item, lanes: &[LaneSource], ty: Type) -> Item {
    let index = |(at, lane): (usize, &LaneSource)| match lane {
        LaneSource::Constant(constant) if !constant.is_poison() => {
            Constant::int(Int::new(32, (lanes.len() + at) as u128))
        }
        LaneSource::Constant(_) => Constant::poison(Type::int(32)),
        _ => Constant::int(Int::zero(32)),
    };
    let mask =
        Constant::aggregate(ty.with_scalar(Type::int(32)), lanes.iter().enumerate().map(index).collect());
    let [empty, first, mask] =
        [Constant::poison(ty), Constant::int(Int::zero(64)), mask].map(|it| site.constant(it));
    let inserted = site.term(Op::InsertElement, ty, Flags::empty(), &[empty, scalar.into(), first]);
    site.term(Op::ShuffleVector, ty, Flags::empty(), &[inserted, others, mask])
}

fn trace(func: &Function, vector: Value, lane: u32) -> LaneSource {
    let mut source = LaneSource::Lane(vector, lane);
    for _ in 0..MAX_STEPS {
        match step(func, &source) {
            Some(earlier) => source = earlier,
            None => break,
        }
    }
    source
}

fn step(func: &Function, source: &LaneSource) -> Option<LaneSource> {
    let index = |value| u32::try_from(func.int(value)?.unsigned()).ok();
    let (vector, lane) = match *source {
        LaneSource::Lane(vector, lane) => (vector, lane),
        LaneSource::Scalar(scalar) if func[scalar].op == Op::ExtractElement => {
            let &[vector, lane] = func.operands(scalar) else { return None };
            return (!func[vector].ty.lanes()?.scalable).then_some(LaneSource::Lane(vector, index(lane)?));
        }
        LaneSource::Scalar(scalar) => return func.constant(scalar).cloned().map(LaneSource::Constant),
        LaneSource::Constant(_) => return None,
    };
    let (ty, lanes) = (func[vector].ty.scalar(), func[vector].ty.lanes()?);
    let poison = || Some(LaneSource::Constant(Constant::poison(ty)));
    let beyond_end = || if lanes.scalable { None } else { poison() };
    match (func[vector].op, func.operands(vector)) {
        _ if lane >= lanes.count => beyond_end(),
        (Op::Constant(_), _) => func.constant(vector)?.element(lane as usize, ty).map(LaneSource::Constant),
        (Op::InsertElement, &[before, scalar, at]) => match index(at)? {
            at if at >= lanes.count => beyond_end(),
            at => Some(if at == lane { LaneSource::Scalar(scalar) } else { LaneSource::Lane(before, lane) }),
        },
        (Op::ShuffleVector, &[first, second, mask]) => {
            let chosen = func.constant(mask)?.element(lane as usize, Type::int(32))?;
            // Before LLVM 17 an undefined mask lane gave `undef`, so only a poison one is taken as poison.
            let Some(chosen) = chosen.as_int() else {
                return if chosen.is_poison() { poison() } else { None };
            };
            let (chosen, count) = (chosen.unsigned() as u32, func[first].ty.lanes()?.count);
            Some(if chosen < count {
                LaneSource::Lane(first, chosen)
            } else {
                LaneSource::Lane(second, chosen - count)
            })
        }
        _ => None,
    }
}
