//! Every lanewise operator on edge values, for comparing one account of the semantics with another.

use crate::ir::{FloatClasses, FloatPredicate, Int, Op, Predicate};
use crate::semantics::{Format, Scalar};

type Scalars<'a> = &'a [Scalar];

pub struct Case {
    pub op: Op,
    pub from: Scalar,
    pub to: Scalar,
    pub inputs: Vec<Vec<Int>>,
}

pub fn cases(widths: &[u32], formats: &[Format]) -> Vec<Case> {
    let named = |names: &str| names.split(' ').map(|name| Op::from_name(name).unwrap()).collect::<Vec<_>>();
    let integers: Vec<_> = widths.iter().copied().map(Scalar::Int).collect();
    let floats: Vec<_> = formats.iter().copied().map(Scalar::Float).collect();
    let bit = [Scalar::Int(1)];
    let arithmetic = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor umin umax smin smax abs ctpop ctlz \
                      cttz bswap bitreverse fshl fshr uadd.sat usub.sat sadd.sat ssub.sat";
    let overflows = "uadd.overflow sadd.overflow usub.overflow ssub.overflow umul.overflow smul.overflow";
    let float_arithmetic = "fneg fadd fsub fmul fdiv frem fabs copysign minnum maxnum minimum maximum floor ceil \
                            ftrunc round roundeven rint nearbyint sqrt canonicalize fma";
    let families: [(Vec<Op>, Scalars, Option<Scalars>); 11] = [
        (named(arithmetic), &integers, None),
        (named(overflows), &integers, Some(&bit)),
        (Predicate::ALL.map(Op::ICmp).to_vec(), &integers, Some(&bit)),
        (named("ucmp scmp"), &integers, Some(&integers)),
        (named("trunc zext sext"), &integers, Some(&integers)),
        (named(float_arithmetic), &floats, None),
        ((0..16).map(|outcomes| Op::FCmp(FloatPredicate(outcomes))).collect(), &floats, Some(&bit)),
        ((0..10).map(|bit| Op::IsFpClass(FloatClasses(1 << bit))).collect(), &floats, Some(&bit)),
        (named("fptrunc fpext"), &floats, Some(&floats)),
        (named("fptoui fptosi"), &floats, Some(&integers)),
        (named("uitofp sitofp"), &integers, Some(&floats)),
    ];

    let mut cases = Vec::new();
    for (ops, sources, results) in families {
        for (op, &from) in ops.into_iter().flat_map(|op| sources.iter().map(move |from| (op, from))) {
            for &to in results.unwrap_or(&[from]).iter().filter(|&&to| from.admits(op, to)) {
                let values = edge_values(from);
                let inputs = (0..op.arity()).fold(vec![Vec::new()], |inputs, position| {
                    let values = values.iter().step_by(if op.arity() == 3 && position < 2 { 4 } else { 1 });
                    values
                        .flat_map(|&value| inputs.iter().map(move |input| [input, &[value][..]].concat()))
                        .collect()
                });
                cases.push(Case { op, from, to, inputs });
            }
        }
    }
    cases
}

fn edge_values(ty: Scalar) -> Vec<Int> {
    let width = ty.width();
    let mut values: Vec<_> = match ty.format() {
        Some(format) => {
            let numbers = [0.0, -0.0, 1.0, -0.75, 2.5, -128.0, 128.0, f64::NEG_INFINITY, f64::NAN];
            let extremes = [Int::one(width), format.least_normal(), format.infinity() - Int::one(width)];
            let numbers = numbers.into_iter().filter_map(|number| format.exactly(number));
            numbers.chain(extremes).filter(|&bits| format.is_canonical(bits)).collect()
        }
        None => {
            let pattern = 0x0123_4567_89ab_cdef_f0e1_d2c3_b4a5_9687;
            let numbers = [0, 1, 3, -1, -2, i128::from(width) - 1, width.into(), pattern];
            let numbers = numbers.map(|number| Int::from_signed(width, number));
            numbers.into_iter().chain([Int::signed_min(width), Int::signed_max(width)]).collect()
        }
    };
    values.sort_unstable();
    values.dedup();
    values
}
