//! The parameters whose uses allow promotion, and the parts that would be passed in their place.

use crate::analysis::address::{self, Extent};
use crate::analysis::calls::CallSite;
use crate::analysis::effects;
use crate::analysis::promises::Kept;
use crate::analysis::walker::{Role, Walker};
use crate::edit;
use crate::ir::{
    Attachment, Attribute, Attributes, Change, Context, Function, Global, Module, Op, Type, Value, Work,
};

/// More values than this, or larger ones, cost more to pass than a pointer saves.
const MAX_PARTS: usize = 3;
const MAX_PART_SIZE: u64 = 16;

pub type Obstacle = &'static str;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub offset: i64,
    pub size: u64,
    pub ty: Type,
}

/// A load that every call of the function reaches.
pub struct SureLoad {
    part: Part,
    pub align: u64,
    pub promises: Vec<Attachment>,
}

pub struct Promotable {
    pub index: usize,
    /// What its attributes promise of every argument.
    pub extent: Extent,
    pub is_byval: bool,
    pub is_written: bool,
    pub widest_align: u64,
    pub loads: Vec<(Value, Part)>,
    /// The recursive calls that pass it on, and as which parameter.
    pub passes: Vec<(Value, usize)>,
    sure: Vec<SureLoad>,
}

/// Parameters that recursive calls pass in each other's place. They go together, with the same parts.
pub struct Group {
    pub members: Vec<Promotable>,
    pub parts: Vec<Part>,
}

impl Promotable {
    pub fn new(
        func: &Function,
        cx: &Context,
        walker: &mut Walker,
        index: usize,
    ) -> Result<Promotable, Obstacle> {
        let params = &cx.signature(func.global).expect("a function has a signature").params;
        if edit::is_reserved(&params[index]) || params.get(index + 1).is_some_and(|next| next.has("sret")) {
            return Err("the calling convention gives it a role");
        }
        let extent = Some(Extent::promised_by(cx, &params[index])).filter(|extent| extent.size > 0);
        let mut promotable = Promotable {
            index,
            extent: extent.unwrap_or(Extent::NONE),
            is_byval: params[index].has("byval"),
            is_written: false,
            widest_align: 1,
            loads: Vec::new(),
            passes: Vec::new(),
            sure: Vec::new(),
        };
        let mut verdict = Ok(());
        walker.all(func, cx, func.params()[index], |found| {
            verdict = promotable.add_use(func, cx, found.user, found.role, found.offset);
            verdict.is_ok()
        });
        verdict?;
        if !promotable.is_byval {
            promotable.find_sure_loads(func, cx);
        }
        Ok(promotable)
    }

    fn add_use(
        &mut self,
        func: &Function,
        cx: &Context,
        user: Value,
        role: Role,
        offset: Option<i64>,
    ) -> Result<(), Obstacle> {
        match role {
            Role::Derive => {}
            // A slot will stand for the copy.
            Role::Store
                if !self.is_byval
                    || func[func.params()[self.index]].ty.address_space() != Some(cx.layout.alloca_space) =>
            {
                return Err("it is written through");
            }
            Role::Load | Role::Store => {
                let (true, Some((_, ty))) = (func[user].is_simple_access(), address::accessed(func, user))
                else {
                    return Err("an access is volatile or atomic");
                };
                let (offset, size) =
                    offset.zip(cx.store_size(ty)).ok_or("an offset or size is not constant")?;
                self.widest_align = self.widest_align.max(address::alignment(func, cx, user));
                self.is_written |= role == Role::Store;
                if role == Role::Load {
                    self.loads.push((user, Part { offset, size, ty }));
                }
            }
            Role::Argument(index)
                if func.callee(user) == Some(func.global)
                    && index < func.params().len()
                    && offset == Some(0)
                    && !self.is_byval =>
            {
                self.passes.push((user, index));
            }
            _ => return Err("it is used for more than loads"),
        }
        Ok(())
    }

    fn find_sure_loads(&mut self, func: &Function, cx: &Context) {
        let follow = |&inst: &Value| match (func[inst].op, func.targets(inst)) {
            (Op::Br, &[only]) => func.first(only),
            _ if effects::always_continues(func, cx, inst) => func.next(inst),
            _ => None,
        };
        let prologue = std::iter::successors(func.first(func.entry()), follow).take(Work::FAR);
        for inst in prologue.filter(|&inst| func[inst].op == Op::Load) {
            if let Some(&(_, part)) = self.loads.iter().find(|&&(load, _)| load == inst) {
                // It also serves the other loads of its part, and those that recursive calls make.
                let others = self.loads.iter().filter(|load| load.1 == part).map(|load| Some(load.0));
                let others = others.chain((!self.passes.is_empty()).then_some(None));
                let changes = others.map(Change::Reused).chain([Change::Moved]);
                let promises = func[inst].attachments().iter().filter(|found| {
                    changes.clone().all(|change| Kept::new(func, inst, change).has_metadata(found))
                });
                let align = address::alignment(func, cx, inst);
                self.sure.push(SureLoad { part, align, promises: promises.cloned().collect() });
            }
        }
    }

    pub fn sure_load(&self, part: &Part) -> Option<&SureLoad> {
        self.sure.iter().find(|load| load.part == *part)
    }
}

impl Group {
    pub fn all(promotables: Vec<Promotable>) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for promotable in promotables {
            let passes =
                |from: &Promotable, to: &Promotable| from.passes.iter().any(|&(_, index)| index == to.index);
            let is_tied = |group: &mut Group| {
                group.members.iter().any(|other| passes(other, &promotable) || passes(&promotable, other))
            };
            let mut members: Vec<Promotable> =
                groups.extract_if(.., is_tied).flat_map(|group| group.members).collect();
            members.push(promotable);
            let mut parts: Vec<Part> =
                members.iter().flat_map(|member| &member.loads).map(|&(_, part)| part).collect();
            parts.sort_unstable();
            parts.dedup();
            groups.push(Group { members, parts });
        }
        groups
    }

    /// The index of the part that a load reads.
    pub fn find(&self, offset: Option<i64>, ty: Type) -> Option<usize> {
        self.parts.iter().position(|part| Some(part.offset) == offset && part.ty == ty)
    }

    /// Whether these parts can be passed, and are worth it.
    pub fn check_parts(
        &self,
        module: &Module,
        index: usize,
        sites: &[CallSite],
        is_recursive: bool,
    ) -> Result<(), Obstacle> {
        let (cx, callee) = (&module.context, module.functions[index].global);
        let is_member = |index| self.members.iter().any(|member| member.index == index && !member.is_byval);
        let overlaps = |pair: &[Part]| pair[0].offset.saturating_add_unsigned(pair[0].size) > pair[1].offset;
        let has_other_target =
            |site: &CallSite| !target(cx, module.functions[site.caller].global).eq(target(cx, callee));
        let callers = || sites.iter().map(|site| cx.permissions(module.functions[site.caller].global));
        let needs_target =
            |part: &Part| part.ty.is_vector() || part.ty.is_aggregate() || part.ty.float().is_some();
        if !self.members.iter().flat_map(|member| &member.passes).all(|&(_, index)| is_member(index)) {
            Err("a recursive call passes it as a parameter that stays")
        } else if self.parts.len() > MAX_PARTS || self.parts.iter().any(|part| part.size > MAX_PART_SIZE) {
            Err("too much of it is read")
        } else if is_recursive
            && self.parts.iter().any(|part| part.ty.address_space().is_some() || part.ty.is_aggregate())
        {
            Err("it holds a pointer, and the function is recursive")
        } else if self.members[0].is_written && self.parts.windows(2).any(overlaps) {
            Err("it is written, and its parts overlap")
        } else if self.parts.iter().any(needs_target) && sites.iter().any(has_other_target) {
            Err("a caller is compiled for another target, and may pass it differently")
        } else if !self.parts.is_empty()
            && !callers().all(|caller| caller.may_load_for(cx.permissions(callee)))
        {
            Err("a load would mean something else in a caller")
        } else if !self.parts.iter().all(|part| callers().all(|caller| caller.may_carry(part.ty))) {
            Err("a caller may use no floating-point or vector register")
        } else {
            Ok(())
        }
    }

    /// How many more of the target's argument registers the parts take than the pointers, if they fit those.
    pub fn extra_registers(&self) -> Option<i64> {
        let each: u64 = self.parts.iter().map(|part| registers(part.ty)).sum::<Option<_>>()?;
        Some((each as i64 - 1) * self.members.len() as i64)
    }
}

/// How many 64-bit registers an integer or pointer takes.
pub fn registers(ty: Type) -> Option<u64> {
    let width = if ty.is_ptr() { 64 } else { ty.int_width()? };
    (!ty.is_vector()).then_some(width.div_ceil(64).into())
}

/// The attributes that choose the registers of a function.
fn target(cx: &Context, function: Global) -> impl Iterator<Item = &Attribute> {
    let attributes =
        cx.signature(function).into_iter().flat_map(|signature| cx.expand(&signature.attributes));
    attributes.filter(|attribute| matches!(attribute.keyword(), "target-cpu" | "target-features"))
}

pub fn byval_type(attributes: &Attributes) -> Option<Type> {
    if let Attribute::Typed(_, ty) = attributes.get("byval")? { Some(*ty) } else { None }
}
