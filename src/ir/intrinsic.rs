//! The table of intrinsics: the types at which each may be called, and what a call does.
//!
//! LLVM gives an intrinsic its attributes whatever its declaration says, so the declaration is not read.
//! One that has no row here may do anything, and stays where and as it is.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::prototype::Prototype;
use super::{Behavior, Context, Intrinsic, Promises, Restrictions, Touch, Type};

/// What a call does besides following the pointers that its prototype marks.
#[derive(Clone, Copy)]
struct Effects {
    promises: Promises,
    restrictions: Restrictions,
    hidden: Touch,
    /// To any memory at all.
    anywhere: Touch,
}

const PLAIN: Effects = Effects {
    promises: Promises::CONTINUES,
    restrictions: Restrictions::empty(),
    hidden: Touch::empty(),
    anywhere: Touch::empty(),
};
const TOTAL: Effects = Effects { promises: Promises::CONTINUES.union(Promises::SPECULATABLE), ..PLAIN };
const HIDDEN: Effects = Effects { hidden: Touch::ACCESS, ..PLAIN };
const STATES: Effects = Effects { hidden: Touch::WRITE, ..PLAIN };
const TRAPS: Effects = Effects { promises: Promises::NOUNWIND.union(Promises::NORETURN), ..STATES };
const READS: Effects = Effects { anywhere: Touch::READ, ..PLAIN };
const WRITES: Effects = Effects { anywhere: Touch::ACCESS, ..PLAIN };
const UNKNOWN: Effects = Effects { promises: Promises::empty(), ..WRITES.pinned() };

impl Effects {
    const fn with(self, restrictions: Restrictions) -> Effects {
        Effects { restrictions: self.restrictions.union(restrictions), ..self }
    }

    const fn pinned(self) -> Effects {
        self.with(Restrictions::PINNED)
    }
}

/// Names without `llvm.`; prototypes, the older ones that LLVM upgrades included; the kind; the effects.
type Row = (&'static str, &'static str, Intrinsic, Effects);

#[rustfmt::skip]
const TABLE: &[Row] = { use Intrinsic::*; &[
    ("bitreverse bswap ctpop",                                  "I(I)",                          Other, TOTAL),
    ("abs",                                                     "I(I, i1:imm)",                  Other, TOTAL),
    ("ctlz cttz",                                               "I(I, i1:imm) | I(I)",           Other, TOTAL),
    ("clmul smax smin umax umin",                               "I(I, I)",                       Other, TOTAL),
    ("sadd.sat sshl.sat ssub.sat uadd.sat ushl.sat usub.sat",   "I(I, I)",                       Other, TOTAL),
    ("fshl fshr",                                               "I(I, I, I)",                    Other, TOTAL),
    ("sadd.with.overflow smul.with.overflow ssub.with.overflow", "struct(I, I)",                 Other, TOTAL),
    ("uadd.with.overflow umul.with.overflow usub.with.overflow", "struct(I, I)",                 Other, TOTAL),
    ("smul.fix smul.fix.sat umul.fix umul.fix.sat",             "I(I, I, i32:imm)",              Other, TOTAL),
    ("sdiv.fix sdiv.fix.sat udiv.fix udiv.fix.sat",             "I(I, I, i32:imm)",              Other, PLAIN),
    ("scmp ucmp",                                               "I(J, J)",                    ThreeWay, TOTAL),

    ("canonicalize ceil fabs floor nearbyint rint round roundeven sqrt trunc", "F(F)",           Other, TOTAL),
    ("acos asin atan cos cosh exp exp10 exp2 log log10 log2 sin sinh tan tanh", "F(F)",          Other, TOTAL),
    ("arithmetic.fence",                                        "F(F)",                          Other, TOTAL),
    ("atan2 copysign pow",                                      "F(F, F)",                       Other, TOTAL),
    ("maximum maximumnum maxnum minimum minimumnum minnum",     "F(F, F)",                       Other, TOTAL),
    ("fma fmuladd",                                             "F(F, F, F)",                    Other, TOTAL),
    ("ldexp powi",                                              "F(F, I)",                       Other, TOTAL),
    ("frexp modf sincos sincospi",                              "struct(F)",                     Other, TOTAL),
    ("fptosi.sat fptoui.sat llrint llround lrint lround",       "I(F)",                          Other, TOTAL),
    ("is.fpclass",                                              "I(F, i32:imm)",                 Other, TOTAL),
    ("convert.from.fp16",                                       "F(i16)",                        Other, PLAIN),
    ("convert.to.fp16",                                         "i16(F)",                        Other, PLAIN),

    ("vscale",                                                  "I()",                           Other, TOTAL),
    ("stepvector experimental.stepvector",                      "V()",                           Other, TOTAL),
    ("get.active.lane.mask",                                    "V(I, I)",                       Other, TOTAL),
    ("vector.reverse experimental.vector.reverse",              "V(V)",                          Other, TOTAL),
    ("vector.extract experimental.vector.extract",              "V(W, i64:imm)",                 Other, TOTAL),
    ("vector.insert experimental.vector.insert",                "V(V, W, i64:imm)",              Other, TOTAL),
    ("vector.splice vector.splice.left vector.splice.right",    "V(V, V, i32:imm)",              Other, TOTAL),
    ("vector.interleave2",                                      "V(W, W)",                       Other, TOTAL),
    ("vector.deinterleave2",                                    "struct(V)",                     Other, TOTAL),
    ("vector.reduce.add vector.reduce.mul",                     "lane(V)",                       Other, TOTAL),
    ("vector.reduce.and vector.reduce.or vector.reduce.xor",    "lane(V)",                       Other, TOTAL),
    ("vector.reduce.smax vector.reduce.smin",                   "lane(V)",                       Other, TOTAL),
    ("vector.reduce.umax vector.reduce.umin",                   "lane(V)",                       Other, TOTAL),
    ("vector.reduce.fmax vector.reduce.fmin",                   "lane(V)",                       Other, TOTAL),
    ("vector.reduce.fmaximum vector.reduce.fminimum",           "lane(V)",                       Other, TOTAL),
    ("vector.reduce.fadd vector.reduce.fmul",                   "lane(F, V)",                    Other, TOTAL),

    ("memcpy",         "void(ptr:w, ptr:r, I, i1:imm) | void(ptr:w, ptr:r, I, i32, i1:imm)",       MemCpy, PLAIN),
    ("memmove",        "void(ptr:w, ptr:r, I, i1:imm) | void(ptr:w, ptr:r, I, i32, i1:imm)",      MemMove, PLAIN),
    ("memset",         "void(ptr:w, i8, I, i1:imm) | void(ptr:w, i8, I, i32, i1:imm)",             MemSet, PLAIN),
    ("memcpy.inline",  "void(ptr:w, ptr:r, I, i1:imm)",                                      InlineMemCpy, PLAIN),
    ("memset.inline",  "void(ptr:w, i8, I, i1:imm)",                                         InlineMemSet, PLAIN),
    // Their `align` is no promise that may be dropped: it must be at least the size of an element.
    ("memcpy.element.unordered.atomic",  "void(ptr:w, ptr:r, I, i32:imm)",                 Other, PLAIN.pinned()),
    ("memmove.element.unordered.atomic", "void(ptr:w, ptr:r, I, i32:imm)",                 Other, PLAIN.pinned()),
    ("memset.element.unordered.atomic",  "void(ptr:w, i8, I, i32:imm)",                    Other, PLAIN.pinned()),
    ("masked.load",          "V(ptr:r, W, V) | V(ptr:r, i32:imm, W, V)",                         Other, PLAIN),
    ("masked.store",         "void(V, ptr:w, W) | void(V, ptr:w, i32:imm, W)",                   Other, PLAIN),
    ("masked.expandload",    "V(ptr:r, W, V)",                                                   Other, PLAIN),
    ("masked.compressstore", "void(V, ptr:w, W)",                                                Other, PLAIN),
    ("masked.gather",        "V(_, W, V) | V(_, i32:imm, W, V)",                                 Other, READS),
    ("masked.scatter",       "void(V, _, W) | void(V, _, i32:imm, W)",                           Other, WRITES),
    ("prefetch",             "void(ptr:r, i32:imm, i32:imm, i32:imm)",                           Other, HIDDEN),

    ("lifetime.start",       "void(ptr:rw) | void(i64, ptr:rw)",                         LifetimeStart, PLAIN),
    ("lifetime.end",         "void(ptr:rw) | void(i64, ptr:rw)",                           LifetimeEnd, PLAIN),
    ("invariant.start",      "ptr(i64:imm, ptr:rw)",                                       Other, PLAIN.pinned()),
    ("invariant.end",        "void(ptr, i64:imm, ptr:rw)",                                 Other, PLAIN.pinned()),
    ("launder.invariant.group",  "P(P)",                                                         Other, HIDDEN),
    ("strip.invariant.group threadlocal.address", "P(P)",                                        Other, TOTAL),
    ("ptrmask",              "_(_, I)",                                                          Other, TOTAL),
    ("objectsize", "I(ptr, i1:imm, i1:imm, i1:imm) | I(ptr, i1:imm, i1:imm) | I(ptr, i1:imm)", ObjectSize, TOTAL),
    ("stacksave",            "ptr()",                                                            Other, WRITES),
    ("stackrestore",         "void(ptr)",                              Other, WRITES.with(Restrictions::REWINDS)),
    ("va_start va_end",      "void(ptr)",                                                        Other, WRITES),
    ("va_copy",              "void(ptr, ptr)",                                                   Other, WRITES),
    ("frameaddress returnaddress", "ptr(i32:imm)",                                               Other, PLAIN),

    ("assume",                   "void(i1)",                                                    Assume, STATES),
    ("expect",                   "I(I, I)",                                                     Expect, PLAIN),
    ("expect.with.probability",  "I(I, I, double:imm)",                                         Expect, PLAIN),
    ("is.constant",              "i1(T)",                                                  Other, PLAIN.pinned()),
    ("type.test public.type.test", "i1(ptr, metadata)",                                    Other, PLAIN.pinned()),
    ("ssa.copy",                 "T(T)",                                                         Other, PLAIN),
    ("donothing",                "void()",                                                       Other, PLAIN),
    ("sideeffect",               "void()",                                                       Other, HIDDEN),
    ("pseudoprobe fake.use var.annotation", "void(...)",                                  Other, HIDDEN.pinned()),
    ("annotation ptr.annotation", "T(T, ...)",                                            Other, HIDDEN.pinned()),
    ("experimental.widenable.condition", "i1()",                                          Other, HIDDEN.pinned()),
    // Two declarations of one scope would make promises about each other's accesses.
    ("experimental.noalias.scope.decl", "void(metadata)", ScopeDeclaration, HIDDEN.with(Restrictions::NO_COPY)),

    ("trap",                     "void()",                                                       Other, TRAPS),
    ("ubsantrap",                "void(i8:imm)",                                                 Other, TRAPS),
    ("eh.typeid.for",            "i32(ptr)",                                                     Other, PLAIN),
    ("eh.sjlj.setjmp",           "i32(ptr)",                    Other, UNKNOWN.with(Restrictions::RETURNS_TWICE)),
    ("experimental.guard",       "void(i1, ...)",                                                Guard, UNKNOWN),
    ("experimental.deoptimize",  "_(...)",                                                  Deoptimize, UNKNOWN),
]};

/// The beginnings of the names in a family, whose types are not checked; the kind; the effects. The first
/// that fits counts. Only a member that gives a result and takes no pointer is known to be [`PLAIN`].
#[rustfmt::skip]
const FAMILIES: &[(&str, Intrinsic, Effects)] = { use Intrinsic::*; &[
    ("coro.id coro.begin coro.suspend",                                                      Coroutine, UNKNOWN),
    ("experimental.convergence.loop",                             Other, UNKNOWN.with(Restrictions::LEADS_BLOCK)),
    ("experimental.constrained.",                                                         Other, HIDDEN.pinned()),
    ("aarch64.neon.fp8.",                                                                        Other, UNKNOWN),
    ("vp. aarch64.crc32 aarch64.crypto. aarch64.neon. arm.neon.",                                Other, PLAIN),
    ("x86.addcarry. x86.aesni. x86.avx x86.bmi. x86.fma. x86.pclmulqdq x86.sha",                 Other, PLAIN),
    ("x86.sse x86.ssse3. x86.subborrow.",                                                        Other, PLAIN),
    ("amdgcn.workgroup.id. amdgcn.workitem.id.",                                           Other, PLAIN.pinned()),
    ("nvvm.read.ptx.sreg.ctaid. nvvm.read.ptx.sreg.nctaid.",                               Other, PLAIN.pinned()),
    ("nvvm.read.ptx.sreg.ntid. nvvm.read.ptx.sreg.tid.",                                   Other, PLAIN.pinned()),
]};

/// The row of `name`, which may go on with the types that it is overloaded on.
fn row(name: &str) -> Option<&'static Row> {
    static ROWS: LazyLock<FxHashMap<&str, &Row>> = LazyLock::new(|| {
        TABLE.iter().flat_map(|row| row.0.split(' ').map(move |name| (name, row))).collect()
    });
    let spells_type = |rest: &str| {
        let is_sized = |kind| rest.strip_prefix(kind).is_some_and(|size| size.starts_with(char::is_numeric));
        ["i", "f", "p", "v", "a", "nxv", "bf", "ppcf"].into_iter().any(is_sized)
            || ["s_", "sl_", "isVoid"].iter().any(|kind| rest.starts_with(kind))
    };
    let end = name.match_indices('.').map(|(at, _)| at).find(|&at| spells_type(&name[at + 1..]));
    ROWS.get(&name[..end.unwrap_or(name.len())]).copied()
}

/// The prototype under which the intrinsic `name` has the type `ty`, if the table has a row for it.
/// The error is the prototype that it should have had.
fn prototype(cx: &Context, name: &str, ty: Type) -> Result<Option<Prototype>, String> {
    let Some(&(_, prototypes, kind, _)) = row(name) else { return Ok(None) };
    let holds_order = || {
        ty.as_function().is_some_and(|(result, params, _)| {
            result.scalar() != Type::bool() && result.lanes() == params[0].lanes()
        })
    };
    match Prototype::choose(prototypes, cx, ty) {
        Some(_) if kind == Intrinsic::ThreeWay && !holds_order() => {
            Err("`I (J, J)` with two bits or more for each lane".into())
        }
        Some(found) => Ok(Some(found)),
        None => Err(Prototype::describe(prototypes)),
    }
}

/// The same, as one bit for each immediate operand.
pub(super) fn immediates(cx: &Context, name: &str, ty: Type) -> Result<Option<u8>, String> {
    Ok(prototype(cx, name, ty)?.map(Prototype::immediates))
}

/// What a call of the intrinsic `name` does, if that has the type `ty`.
pub(super) fn behavior(cx: &Context, name: &str, ty: Type) -> Behavior {
    let prototype = prototype(cx, name, ty).ok().flatten();
    let (kind, effects) = match (row(name), prototype) {
        (Some(&(_, _, kind, effects)), Some(_)) => (kind, effects),
        _ => family(name, ty).unwrap_or((Intrinsic::Other, UNKNOWN)),
    };
    let Effects { promises, restrictions, hidden, anywhere } = effects;
    let mut behavior = Behavior {
        promises,
        restrictions,
        arguments: anywhere,
        hidden: hidden | anywhere,
        other: anywhere,
        intrinsic: Some(kind),
        ..Behavior::default()
    };
    for (param, touch) in behavior.params.iter_mut().zip(prototype.into_iter().flat_map(Prototype::touches)) {
        *param = touch | anywhere;
        behavior.arguments |= touch & Touch::ACCESS;
    }
    behavior
}

fn family(name: &str, ty: Type) -> Option<(Intrinsic, Effects)> {
    let &(_, kind, effects) =
        FAMILIES.iter().find(|family| family.0.split(' ').any(|start| name.starts_with(start)))?;
    let (result, params, _) = ty.as_function()?;
    let is_arithmetic = !result.is_void() && params.iter().all(|param| param.address_space().is_none());
    Some((kind, if is_arithmetic { effects } else { UNKNOWN }))
}
