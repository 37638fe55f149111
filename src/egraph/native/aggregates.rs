//! Structs and arrays that are put together and taken apart again.

use crate::egraph::graph::values::by_predecessor;
use crate::egraph::site::Site;
use crate::egraph::terms::{Item, Items};
use crate::ir::{Flags, Function, Op, Path, TypeKind, Value};

/// How many insertions are looked through.
const MAX_INSERTIONS: usize = 64;

/// A field is what was last inserted there, on each edge of a phi too.
pub fn extract(site: &mut Site, inst: Value) -> Option<Item> {
    let func = site.func;
    let (Op::ExtractValue(path), whole, ty) = (func[inst].op, func.operands(inst)[0], func[inst].ty) else {
        return None;
    };
    if let Some(field) = known_field(site, whole, &path) {
        return Some(field);
    }
    let (source, rest) = locate(func, whole, &path);
    match func[source].op {
        _ if source != whole => {
            Some(site.term(Op::ExtractValue(Path::new(rest.to_vec())), ty, Flags::empty(), &[source.into()]))
        }
        Op::ExtractValue(outer) => {
            let path = Path::new(outer.iter().chain(&*path).copied().collect());
            Some(site.term(Op::ExtractValue(path), ty, Flags::empty(), &[func.operands(source)[0].into()]))
        }
        Op::Select => {
            let &[condition, yes, no] = func.operands(source) else { return None };
            let operands = [condition.into(), known_field(site, yes, &path)?, known_field(site, no, &path)?];
            Some(site.term(Op::Select, ty, Flags::empty(), &operands))
        }
        Op::Phi if !ty.is_token() => {
            let fields: Items = by_predecessor(func, source)
                .into_iter()
                .map(|value| known_field(site, value, &path))
                .collect::<Option<_>>()?;
            site.phi(func.block_of(source)?, ty, &fields)
        }
        _ => None,
    }
}

/// Putting back the fields of one aggregate gives that aggregate, and an overwritten insertion is idle.
pub fn insert(site: &mut Site, inst: Value) -> Option<Item> {
    let func = site.func;
    let (Op::InsertValue(path), &[whole, part]) = (func[inst].op, func.operands(inst)) else { return None };
    let is_back_in_place = func[part].op == Op::ExtractValue(path) && func.operands(part)[0] == whole;
    if is_back_in_place || func.constant(part).is_some_and(|constant| constant.is_poison()) {
        return Some(whole.into());
    }
    if func[whole].op == func[inst].op {
        return Some(site.term(
            func[inst].op,
            func[inst].ty,
            Flags::empty(),
            &[func.operands(whole)[0].into(), part.into()],
        ));
    }
    let count = match site.scope.cx.resolve(func[inst].ty).kind() {
        TypeKind::Struct { fields, .. } => fields.len() as u32,
        TypeKind::Array { len, .. } => u32::try_from(*len).ok()?,
        _ => return None,
    };
    let &origin =
        func.operands(part).first().filter(|_| func[part].op == Op::ExtractValue(path) && count <= 8)?;
    let is_from_origin = |index: u32| match locate(func, inst, &[index]) {
        (field, []) => {
            matches!(func[field].op, Op::ExtractValue(path) if path[..] == [index])
                && func.operands(field)[0] == origin
        }
        (source, _) => source == origin || func.constant(source).is_some_and(|constant| constant.is_poison()),
    };
    (func[origin].ty == func[inst].ty && (0..count).all(is_from_origin)).then_some(origin.into())
}

/// The field, if it is a constant or a value that exists.
fn known_field(site: &mut Site, whole: Value, path: &[u32]) -> Option<Item> {
    let (source, rest) = locate(site.func, whole, path);
    if rest.is_empty() {
        return Some(source.into());
    }
    let cx = site.scope.cx;
    let descend = |part: crate::ir::Constant, &index: &u32| {
        part.element(index as usize, cx.element(part.ty, index.into())?)
    };
    let field = rest.iter().try_fold(site.func.constant(source)?.clone(), descend)?;
    Some(site.constant(field))
}

/// The earliest value that holds the field at `path`, and the field's path in it.
fn locate<'p>(func: &Function, mut whole: Value, mut path: &'p [u32]) -> (Value, &'p [u32]) {
    for _ in 0..MAX_INSERTIONS {
        let (Op::InsertValue(written), &[before, part]) = (func[whole].op, func.operands(whole)) else {
            break;
        };
        match path.strip_prefix(&written[..]) {
            Some(rest) => (whole, path) = (part, rest),
            None if written.starts_with(path) => break,
            None => whole = before,
        }
    }
    (whole, path)
}
