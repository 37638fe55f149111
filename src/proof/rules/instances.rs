//! The types at which a rule is checked.

use fastrand::Rng;

use super::claim::Claim;
use super::layout::Layout;
use crate::rules::{Builtin, Form, Kind, Literal, Rewrite, Shape, Sort};
use crate::semantics::{Format, Scalar};

/// The width at which a rule is undecided without a proof, if it applies there. It is the narrowest usual
/// type, where a solver decides even products and quotients.
pub const DECISIVE_WIDTH: u32 = 8;
/// The width at which a proof earns the verdict "proved": that of C's `int`, and so of most code.
pub const FULL_WIDTH: u32 = 32;

/// How many times as many choices of types are proved at full width, if they differ in lanes or fields too. A
/// shape has three options there: a scalar, two lanes and four.
const LAYOUTS: usize = 3;

/// Where a rule's sorts may take their types from, and how many combinations are kept.
struct Palette<'a> {
    widths: &'a [u32],
    formats: &'a [Format],
    /// The numbers of lanes that a vector may have.
    lanes: &'a [u32],
    most: usize,
    /// The width that the widest type must have, which few combinations for a cast do.
    widest: Option<u32>,
}

pub struct Instance<'r> {
    pub claim: Claim<'r>,
    /// Whether a solver is asked about it too.
    pub for_solver: bool,
}

/// The small ones come first, from four bits outwards, where counterexamples are easiest to read.
pub fn instances(rewrite: &Rewrite, kind: Kind) -> Vec<Instance<'_>> {
    use Format::*;
    let mut wide = vec![3, 8, 9, 16, 24, 31, 32, 33, 48, 64, 65, 96, 127, 128];
    wide.extend(named_widths(rewrite));
    let all_formats = [Byte, Half, BFloat, Single, Double, X87, Quad];
    let lanes = [&[1, 2, 3, 8][..], &named_lanes(rewrite)].concat();
    let palette = |widths, formats, most| Palette { widths, formats, lanes: &[2, 4], most, widest: None };
    let layouts = if rewrite.shapes.is_empty() { 1 } else { LAYOUTS };
    let palettes = [
        (Palette { lanes: &[1, 2, 3], ..palette(&[1, 2, 3, 4, 5, 6, 7, 8], &[Tiny, Byte], 36) }, false),
        (Palette { widest: Some(DECISIVE_WIDTH), ..palette(&[4, 8], &[Tiny, Byte], 2) }, true),
        (Palette { widest: Some(DECISIVE_WIDTH), ..palette(&[2, 4, 8], &[Byte], 1) }, true),
        (Palette { widest: Some(FULL_WIDTH), ..palette(&[32], &[Single], 3 * layouts) }, true),
        (Palette { widest: Some(FULL_WIDTH), ..palette(&[4, 8, 16, 32], &[Half, Single], layouts) }, true),
        (palette(&[1, 8, 16, 32, 64], &[Byte, Half, Single, Double], 10), true),
        (Palette { lanes: &lanes, ..palette(&wide, &all_formats, wide.len() + 6) }, false),
    ];

    let mut instances: Vec<(Layout, Instance)> = Vec::new();
    for (palette, for_solver) in palettes {
        for (layout, claim) in palette.claims(rewrite, kind) {
            match instances.iter_mut().find(|known| known.0 == layout) {
                Some((_, known)) => known.for_solver |= for_solver,
                None => instances.push((layout, Instance { claim, for_solver })),
            }
        }
    }
    let mut instances: Vec<Instance> = instances.into_iter().map(|(_, instance)| instance).collect();
    instances.sort_by_cached_key(|instance| {
        instance.claim.open_types().iter().map(|ty| ty.width().abs_diff(4)).sum::<u32>()
    });
    instances
}

pub fn widest(claim: &Claim) -> u32 {
    claim.open_types().iter().map(|ty| ty.width()).max().unwrap_or_default()
}

/// A rule that asks for a width may compare it with any number that it names.
fn named_widths(rewrite: &Rewrite) -> Vec<u32> {
    let (mut asks, mut widths) = (false, Vec::new());
    for whole in rewrite.conditions.iter().chain([&rewrite.right]) {
        for term in whole.parts() {
            match term.form {
                Form::Builtin(Builtin::Width, _) => asks = true,
                Form::Literal(Literal::Int(number @ 9..=127)) => {
                    widths.extend(number as u32 - 1..=number as u32 + 1)
                }
                _ => {}
            }
        }
    }
    if asks { widths } else { Vec::new() }
}

/// A number that a rule names may be that of a lane, which the usual vectors lack.
fn named_lanes(rewrite: &Rewrite) -> Vec<u32> {
    let mut counts = Vec::new();
    for term in rewrite.parts() {
        if let Form::Literal(Literal::Int(number @ 4..=64)) = term.form {
            counts.extend(number as u32..=number as u32 + 1);
        }
    }
    counts
}

impl Palette<'_> {
    /// Every combination that the rule applies at, or a seeded sample if there are too many.
    fn claims<'r>(&self, rewrite: &'r Rewrite, kind: Kind) -> Vec<(Layout, Claim<'r>)> {
        /// The combinations that are looked at. Those of three sorts at eight widths all fit, and the number
        /// grows exponentially with more.
        const ATTEMPTS: usize = 1500;
        let options: Vec<_> = rewrite.sorts.iter().map(|&sort| self.options(sort)).collect();
        let lanes: Vec<_> = rewrite.shapes.iter().map(|&shape| self.lanes(shape)).collect();
        let spares = if rewrite.sorts.contains(&Sort::Aggregate) { &[false, true][..] } else { &[false] };
        let sizes = options.iter().map(Vec::len).chain(lanes.iter().map(Vec::len));
        let total = sizes.fold(spares.len(), usize::saturating_mul);
        let mut rng = Rng::with_seed(0);
        let mut order: Vec<usize> = if total <= ATTEMPTS {
            (0..total).collect()
        } else {
            (0..ATTEMPTS).map(|_| rng.usize(..total)).collect()
        };
        rng.shuffle(&mut order);

        let suits = |claim: &Claim| self.widest.is_none_or(|width| widest(claim) == width);
        let mut claims: Vec<(Layout, Claim)> = Vec::new();
        for mut number in order {
            let layout = Layout {
                types: options.iter().map(|options| digit(&mut number, options)).collect(),
                lanes: lanes.iter().map(|options| digit(&mut number, options)).collect(),
                has_spare_field: digit(&mut number, spares),
            };
            if claims.iter().all(|known| known.0 != layout)
                && let Some(claim) = Claim::laid_out(rewrite, kind, &layout)
                && suits(&claim)
            {
                claims.push((layout, claim));
            }
            if claims.len() == self.most {
                break;
            }
        }
        claims
    }

    fn lanes(&self, shape: Shape) -> Vec<Option<u32>> {
        let mut options = if shape == Shape::Vector { Vec::new() } else { vec![None] };
        if shape != Shape::Scalar {
            options.extend(self.lanes.iter().copied().map(Some));
        }
        options
    }

    fn options(&self, sort: Sort) -> Vec<Scalar> {
        let integers: Vec<_> = self.widths.iter().map(|&width| Scalar::Int(width)).collect();
        let floats: Vec<_> = self.formats.iter().map(|&format| Scalar::Float(format)).collect();
        let addressable = self.widths.iter().filter(|width| (2..=64).contains(*width));
        let pointers: Vec<_> = addressable.map(|&width| Scalar::Pointer(width)).collect();
        match sort {
            Sort::Integer => integers,
            Sort::Float => floats,
            Sort::Pointer => pointers,
            Sort::Aggregate => vec![Scalar::Int(1)],
            Sort::Any => [integers, floats, pointers].concat(),
            Sort::Exactly(ty) => Vec::from_iter(Scalar::of(ty)),
        }
    }
}

/// Takes the last digit off `number`, in a base with these digits.
fn digit<T: Copy>(number: &mut usize, digits: &[T]) -> T {
    let digit = digits[*number % digits.len()];
    *number /= digits.len();
    digit
}
