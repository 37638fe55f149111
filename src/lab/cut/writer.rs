//! Writes a cut as the text of a function.

use cranelift_entity::EntityRef;
use indexmap::{IndexMap, IndexSet};

use super::{Cut, DECLARATIONS, EFFECTS};
use crate::analysis::dominators::Dominators;
use crate::analysis::motion;
use crate::ir::{
    Block, Call, Constant, ConstantKind, Context, Detail, Function, Int, Op, Type, TypeKind, Value,
};
use crate::{Module, edit};

impl Cut {
    /// The definition of `@cut`. Its values are numbered, so that equal cuts have equal texts.
    pub fn write(&self, func: &Function, cx: &Context, dom: &Dominators) -> Option<String> {
        let members = self.members(func, dom);
        let is_flat = members.iter().all(|&member| func[member].op.is_pure());
        let returned = is_flat.then_some(*members.last()?);
        let mut leaves = IndexSet::<Value>::new();
        for &member in &members {
            let is_leaf =
                |&&operand: &&Value| !members.contains(&operand) && literal(func, operand).is_none();
            leaves.extend(func.operands(member).iter().filter(is_leaf));
        }

        // Reading an empty definition gives the cut a module to live in.
        let params: Vec<_> = leaves.iter().map(|&leaf| plain(cx, func[leaf].ty).to_string()).collect();
        let result = returned.map_or(Type::void(), |value| plain(cx, func[value].ty));
        let declarations = DECLARATIONS.map(|declared| format!("declare {declared}\n")).concat();
        let skeleton =
            format!("define {result} @cut({}) {{\n  unreachable\n}}\n{declarations}", params.join(", "));
        let mut module = Module::read_for(skeleton, Some(cx.dialect.version.max(15))).ok()?;
        let new = &mut module.ir.functions[0];
        let (entry, values) = (new.entry(), leaves.into_iter().zip(new.params().to_vec()).collect());
        new.remove(new.terminator(entry));

        let mut writer = Writer { func, cx, dom, cut: self, new, new_cx: &module.ir.context, values };
        writer.copy(&members);
        match returned {
            Some(returned) => writer.write_line(&members, returned),
            None => writer.write_graph(&members)?,
        }
        Some(module.function_text(&module.ir.functions[0]))
    }
}

struct Writer<'a> {
    func: &'a Function,
    cx: &'a Context,
    dom: &'a Dominators,
    cut: &'a Cut,
    new: &'a mut Function,
    new_cx: &'a Context,
    /// What stands for each member and each leaf.
    values: IndexMap<Value, Value>,
}

impl Writer<'_> {
    fn copy(&mut self, members: &[Value]) {
        for &member in members {
            let data = &self.func[member];
            let op = if let Op::Gep(source) = data.op { Op::Gep(plain(self.cx, source)) } else { data.op };
            let copy = self.new.create(op, plain(self.cx, data.ty), &[]);
            self.new[copy].flags = data.flags;
            self.values.insert(member, copy);
        }
        for &member in members.iter().filter(|&&member| self.func[member].op != Op::Phi) {
            let operands: Vec<_> =
                self.func.operands(member).iter().map(|&operand| self.value(operand)).collect();
            self.new.set_operands(self.values[&member], &operands);
        }
    }

    fn value(&mut self, old: Value) -> Value {
        literal(self.func, old).map_or_else(|| self.values[&old], |constant| self.new.intern(constant))
    }

    fn write_line(&mut self, members: &[Value], returned: Value) {
        let block = self.new.entry();
        self.fill(block, members, Some(returned));
        self.end(block, Op::Ret, &[self.values[&returned]], &[]);
    }

    /// Keeps the blocks of the members and those that lead into the phis, with the paths between them.
    /// It fails if there are too many of the latter, or if a branch no longer decides anything.
    fn write_graph(&mut self, members: &[Value]) -> Option<()> {
        let func = self.func;
        let phis = || members.iter().copied().filter(|&member| func[member].op == Op::Phi);
        let incoming: IndexSet<Block> = phis().flat_map(|phi| func.targets(phi).iter().copied()).collect();
        let kept = self.kept_blocks(members, &incoming)?;
        let mut blocks = IndexMap::from([(kept[0], self.new.entry())]);
        blocks.extend(kept[1..].iter().map(|&block| (block, self.add_block())));
        let exit = self.new.create_block();

        let mut effects = EFFECTS.into_iter();
        for (&old, &block) in &blocks {
            let here = members.iter().copied().filter(|&member| func.block_of(member) == Some(old));
            let (branch, here): (Vec<_>, Vec<_>) = here.partition(|&member| func[member].op == Op::Br);
            self.fill(block, &here, None);
            if incoming.contains(&old) && func.successors(old).len() == 1 {
                self.call(block, effects.next()?, &[]);
            }
            if let [branch] = branch[..] {
                self.branch(old, self.values[&branch], &blocks, exit)?;
            } else {
                self.jump(block, &self.reach(func.successors(old), &blocks, exit));
            }
        }
        self.new.append_block(exit);
        self.end(exit, Op::Ret, &[], &[]);
        for phi in phis() {
            for from in self.new.predecessors(blocks[&func.block_of(phi)?]).to_vec() {
                let (&old, _) = blocks.iter().find(|&(_, &block)| block == from)?;
                let value = self.value(func.incoming(phi, old)?);
                self.new.push_entry(self.values[&phi], value, from);
            }
        }
        self.tidy(exit);
        Some(())
    }

    /// The blocks of the members, the `incoming` ones, and first of all the one that dominates them.
    fn kept_blocks(&self, members: &[Value], incoming: &IndexSet<Block>) -> Option<Vec<Block>> {
        let (func, dom) = (self.func, self.dom);
        let mut kept: Vec<_> = members.iter().filter_map(|&member| func.block_of(member)).collect();
        kept.extend(incoming);
        kept.push(kept.iter().copied().reduce(|a, b| dom.common(a, b))?);
        kept.sort_by_key(|&block| dom.rank(block));
        kept.dedup();
        Some(kept)
    }

    /// Ends the copy of `old` with `branch`, unless both its sides lead to one block.
    fn branch(
        &mut self,
        old: Block,
        branch: Value,
        blocks: &IndexMap<Block, Block>,
        exit: Block,
    ) -> Option<()> {
        for &side in self.func.successors(old) {
            let target = match self.reach(&[side], blocks, exit)[..] {
                [target] => target,
                ref targets => {
                    let fork = self.add_block();
                    self.jump(fork, targets);
                    fork
                }
            };
            self.new.push_target(branch, target);
        }
        self.new.append(branch, blocks[&old]);
        (!matches!(self.new.targets(branch), [yes, no] if yes == no)).then_some(())
    }

    /// Drops the exit if nothing reaches it, and joins the blocks that simply follow one another.
    fn tidy(&mut self, exit: Block) {
        for block in self.new.blocks().collect::<Vec<_>>() {
            match *self.new.predecessors(block) {
                [] if block == exit => self.new.remove_block(exit),
                [from]
                    if self.new.successors(from).len() == 1
                        && motion::may_join_predecessor(self.new, self.new_cx, block) =>
                {
                    edit::merge_into_predecessor(self.new, block)
                }
                _ => {}
            }
        }
    }

    /// The kept blocks that come first on the paths from `starts`. Leaving the first one's region is the exit.
    fn reach(&self, starts: &[Block], blocks: &IndexMap<Block, Block>, exit: Block) -> Vec<Block> {
        let mut seen: IndexSet<Block> = starts.iter().copied().collect();
        let (mut found, mut next) = (Vec::new(), 0);
        while let Some(&block) = seen.get_index(next) {
            next += 1;
            match blocks.get(&block) {
                _ if !self.dom.strictly_dominates(blocks.keys()[0], block) => found.push(exit),
                Some(&kept) => found.push(kept),
                None if self.func.successors(block).is_empty() => found.push(exit),
                None => seen.extend(self.func.successors(block)),
            }
        }
        found.sort();
        found.dedup();
        if found.is_empty() { vec![exit] } else { found }
    }

    fn fill(&mut self, block: Block, members: &[Value], returned: Option<Value>) {
        members.iter().for_each(|member| self.new.append(self.values[member], block));
        for member in members {
            if self.cut.anchors.contains(member) && Some(*member) != returned {
                self.call(block, "use", &[self.values[member]]);
            }
        }
    }

    /// Goes to one of the targets, and nothing tells which.
    fn jump(&mut self, block: Block, targets: &[Block]) {
        // Calls that differ cannot be merged, which would be a gain that the original does not offer.
        let mark = [self.byte(block.index())];
        match targets.len() {
            1 => self.end(block, Op::Br, &[], targets),
            2 => {
                let choice = self.call(block, "choose", &mark);
                self.end(block, Op::Br, &[choice], targets);
            }
            count => {
                let mut operands = vec![self.call(block, "choose.many", &mark)];
                operands.extend((1..count).map(|case| self.byte(case)));
                self.end(block, Op::Switch, &operands, targets);
            }
        }
    }

    fn byte(&mut self, number: usize) -> Value {
        self.new.intern(Constant::int(Int::new(8, number as u128)))
    }

    fn add_block(&mut self) -> Block {
        let block = self.new.create_block();
        self.new.append_block(block);
        block
    }

    fn end(&mut self, block: Block, op: Op, operands: &[Value], targets: &[Block]) {
        let terminator = self.new.create(op, Type::void(), operands);
        targets.iter().for_each(|&target| self.new.push_target(terminator, target));
        self.new.append(terminator, block);
    }

    fn call(&mut self, block: Block, name: &str, arguments: &[Value]) -> Value {
        let (global, data) =
            self.new_cx.globals.iter().find(|(_, data)| data.name == name).expect("it is declared");
        let ty = self.new_cx.signature(global).expect("it is a function").ty;
        let &TypeKind::Function { result, .. } = ty.kind() else {
            unreachable!("a signature has a function type")
        };
        let callee = self.new.intern(Constant::new(data.ty, ConstantKind::Global(global)));
        let call = self.new.create(Op::Call, result, &[arguments, &[callee]].concat());
        self.new[call].set_detail(Detail::from(Call {
            tail: None,
            convention: Default::default(),
            ty,
            result: Default::default(),
            arguments: vec![Default::default(); arguments.len()],
            attributes: Default::default(),
            bundles: Vec::new(),
        }));
        self.new.append(call, block);
        call
    }
}

/// A constant that means the same in any module.
fn literal(func: &Function, value: Value) -> Option<Constant> {
    use ConstantKind::{Aggregate, Bits, Null, Poison, Undef};
    let constant = func.constant(value)?;
    let is_foreign = constant.contains(&mut |part| {
        part.ty.is_aggregate()
            || part.ty.pointee().is_some()
            || !matches!(part.kind, Bits(_) | Null | Undef | Poison | Aggregate(_))
    });
    (!is_foreign).then(|| constant.clone())
}

/// A type without the module's names for structs, and without pointees.
fn plain(cx: &Context, ty: Type) -> Type {
    Type::new(match *cx.resolve(ty).kind() {
        TypeKind::Ptr { space, .. } => TypeKind::Ptr { space, pointee: None },
        TypeKind::Vector { lanes, element } => TypeKind::Vector { lanes, element: plain(cx, element) },
        TypeKind::Array { len, element } => TypeKind::Array { len, element: plain(cx, element) },
        TypeKind::Struct { packed, ref fields } => {
            TypeKind::Struct { packed, fields: fields.iter().map(|&field| plain(cx, field)).collect() }
        }
        _ => return ty,
    })
}
