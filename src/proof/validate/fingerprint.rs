//! Hashes that are equal for the same code in two modules, however these number their parts.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::ir::{
    Attachment, Attributes, Constant, ConstantKind, Context, Detail, Function, Global, GlobalKind, Signature,
    ValueData,
};
use crate::proof::interpret::{Program, digest};

pub struct Fingerprint<'a> {
    program: &'a Program<'a>,
    hasher: DefaultHasher,
}

impl<'a> Fingerprint<'a> {
    fn of(program: &'a Program<'a>, feed: impl FnOnce(&mut Self)) -> u64 {
        let mut fingerprint = Fingerprint { program, hasher: DefaultHasher::new() };
        feed(&mut fingerprint);
        fingerprint.hasher.finish()
    }

    /// Whether types have the same sizes and offsets in both.
    pub fn have_one_layout(a: &Context, b: &Context) -> bool {
        let spelled = |cx: &Context| {
            let layout = &cx.layout;
            let aligns =
                (&layout.int_aligns, &layout.float_aligns, &layout.vector_aligns, layout.aggregate_align);
            let spaces =
                (&layout.non_integral, layout.program_space, layout.alloca_space, layout.global_space);
            format!("{:?}", (layout.big_endian, &layout.pointers, aligns, spaces))
        };
        spelled(a) == spelled(b)
            && a.structs.iter().all(|(name, body)| b.structs.get(name).is_none_or(|other| other == body))
    }

    /// Of a declaration, or of a variable with its initializer.
    pub fn of_global(program: &'a Program<'a>, global: Global) -> u64 {
        let data = &program.cx.globals[global];
        Self::of(program, |this| match &data.kind {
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

    pub fn of_function(program: &'a Program<'a>, func: &Function) -> u64 {
        let values: FxHashMap<_, usize> =
            func.params().iter().copied().chain(func.all_insts()).zip(0..).collect();
        let blocks: FxHashMap<_, usize> = func.blocks().zip(0..).collect();
        Self::of(program, |this| {
            program.cx.signature(func.global).into_iter().for_each(|signature| this.signature(signature));
            for inst in func.all_insts() {
                this.instruction(&func[inst]);
                func[inst].attachments().iter().for_each(|attachment| this.attachment(attachment));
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
    pub fn of_instruction(program: &'a Program<'a>, inst: &ValueData) -> u64 {
        Self::of(program, |this| this.instruction(inst))
    }

    pub fn of_constant(program: &'a Program<'a>, constant: &Constant) -> u64 {
        Self::of(program, |this| this.constant(constant))
    }

    fn add(&mut self, part: impl Hash) {
        part.hash(&mut self.hasher);
    }

    fn signature(&mut self, signature: &Signature) {
        self.add((signature.ty, &signature.convention));
        self.attributes(&signature.result);
        self.attributes(&signature.attributes);
        signature.params.iter().for_each(|list| self.attributes(list));
    }

    /// Their order means nothing.
    fn attributes(&mut self, attributes: &Attributes) {
        self.add(self.program.cx.expand(attributes).map(digest).fold(0, u64::wrapping_add));
    }

    fn instruction(&mut self, inst: &ValueData) {
        self.add((inst.op, inst.ty, inst.flags));
        let Detail::Call(call) = inst.detail() else { return self.add(inst.detail()) };
        self.add((call.tail, &call.convention, call.ty, &call.bundles));
        self.attributes(&call.result);
        self.attributes(&call.attributes);
        call.arguments.iter().for_each(|list| self.attributes(list));
    }

    fn attachment(&mut self, attachment: &Attachment) {
        self.program.digests.promises(attachment).into_iter().for_each(|promise| self.add(promise));
    }

    fn constant(&mut self, constant: &Constant) {
        self.add((constant.ty, constant.parts().len()));
        match &constant.kind {
            ConstantKind::Global(global) => self.add(&self.program.cx.globals[*global].name),
            ConstantKind::Expr(expr) => self.add((expr.op, expr.flags, &expr.in_range)),
            ConstantKind::Other { text, .. } => self.add(self.program.digests.of_text(text)),
            ConstantKind::Aggregate(_) => {}
            plain => self.add(plain),
        }
        constant.parts().iter().for_each(|part| self.constant(part));
    }
}
