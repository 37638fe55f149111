//! Hashes that are equal for the same code in two modules, however these number their parts.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::ir::{
    Attachment, Attribute, Attributes, Constant, ConstantKind, Context, Detail, Function, Global, GlobalKind,
    Metadata, Signature, ValueData,
};

/// How far metadata is followed. It may have cycles.
const METADATA_DEPTH: u32 = 2;

pub struct Fingerprint<'a> {
    cx: &'a Context,
    hasher: DefaultHasher,
}

impl<'a> Fingerprint<'a> {
    fn of(cx: &'a Context, feed: impl FnOnce(&mut Self)) -> u64 {
        let mut fingerprint = Fingerprint { cx, hasher: DefaultHasher::new() };
        feed(&mut fingerprint);
        fingerprint.hasher.finish()
    }

    /// Whether types have the same sizes and offsets in both.
    pub fn have_one_layout(a: &Context, b: &Context) -> bool {
        let spelled = |cx: &Context| {
            let layout = &cx.layout;
            let aligns =
                (&layout.int_aligns, &layout.float_aligns, &layout.vector_aligns, layout.aggregate_align);
            format!("{:?}", (layout.big_endian, &layout.pointers, aligns))
        };
        spelled(a) == spelled(b)
            && a.structs.iter().all(|(name, body)| b.structs.get(name).is_none_or(|other| other == body))
    }

    /// Of a declaration, or of a variable with its initializer.
    pub fn of_global(cx: &'a Context, global: Global) -> u64 {
        let data = &cx.globals[global];
        Self::of(cx, |this| match &data.kind {
            GlobalKind::Alias => {}
            // What a definition promises is checked against its body, not taken on trust.
            GlobalKind::Function(signature) if signature.defined => {}
            GlobalKind::Function(signature) => this.signature(signature),
            GlobalKind::Variable(variable) => {
                this.add((variable.content, variable.constant, variable.externally_initialized, data.align));
                variable.initializer.iter().for_each(|initializer| this.constant(initializer));
            }
        })
    }

    pub fn of_function(cx: &'a Context, func: &Function) -> u64 {
        let values: FxHashMap<_, usize> =
            func.params().iter().copied().chain(func.all_insts()).zip(0..).collect();
        let blocks: FxHashMap<_, usize> = func.blocks().zip(0..).collect();
        Self::of(cx, |this| {
            cx.signature(func.global).into_iter().for_each(|signature| this.signature(signature));
            for inst in func.all_insts() {
                this.instruction(&func[inst]);
                func[inst].attachments.iter().for_each(|attachment| this.attachment(attachment));
                func.targets(inst).iter().for_each(|target| this.add(blocks.get(target)));
                for &operand in func.operands(inst) {
                    match func.constant(operand) {
                        Some(constant) => this.constant(constant),
                        None => this.add(values.get(&operand)),
                    }
                }
            }
        })
    }

    /// Of an instruction without its operands and metadata.
    pub fn of_instruction(cx: &'a Context, inst: &ValueData) -> u64 {
        Self::of(cx, |this| this.instruction(inst))
    }

    pub fn of_attachment(cx: &'a Context, attachment: &Attachment) -> u64 {
        Self::of(cx, |this| this.attachment(attachment))
    }

    pub fn of_constant(cx: &'a Context, constant: &Constant) -> u64 {
        Self::of(cx, |this| this.constant(constant))
    }

    fn add(&mut self, part: impl Hash) {
        part.hash(&mut self.hasher);
    }

    fn signature(&mut self, signature: &Signature) {
        self.add((signature.ty, &signature.convention));
        [&signature.result, &signature.attributes]
            .into_iter()
            .chain(&signature.params)
            .for_each(|list| self.attributes(list));
    }

    /// Their order means nothing.
    fn attributes(&mut self, attributes: &Attributes) {
        let one = |attribute: &Attribute| Self::of(self.cx, |this| this.add(attribute));
        self.add(self.cx.expand(attributes).map(one).fold(0, u64::wrapping_add));
    }

    fn instruction(&mut self, inst: &ValueData) {
        self.add((inst.op, inst.ty, inst.flags));
        let Detail::Call(call) = &inst.detail else { return self.add(&inst.detail) };
        self.add((call.tail, &call.convention, call.ty, &call.bundles));
        [&call.result, &call.attributes]
            .into_iter()
            .chain(&call.arguments)
            .for_each(|list| self.attributes(list));
    }

    fn attachment(&mut self, attachment: &Attachment) {
        if attachment.kind != "dbg" {
            self.add(&attachment.kind);
            self.metadata(&attachment.node, METADATA_DEPTH);
        }
    }

    fn metadata(&mut self, node: &Metadata, depth: u32) {
        match self.cx.tuple(node) {
            Some(members) if depth > 0 => members.iter().for_each(|member| self.metadata(member, depth - 1)),
            _ => self.add(node),
        }
    }

    fn constant(&mut self, constant: &Constant) {
        self.add((constant.ty, constant.parts().len()));
        match &constant.kind {
            ConstantKind::Global(global) => self.add(&self.cx.globals[*global].name),
            ConstantKind::Expr(expr) => self.add((expr.op, expr.flags, &expr.in_range)),
            ConstantKind::Other { text, .. } => self.add(text),
            ConstantKind::Aggregate(_) => {}
            plain => self.add(plain),
        }
        constant.parts().iter().for_each(|part| self.constant(part));
    }
}
