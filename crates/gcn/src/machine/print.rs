//! Machine IR as text, for `--print-after`.
//!
//! An instruction reads `definitions = operation uses`. A register is `%` and its bank's letter and number, a wide
//! operand stands in brackets, and a constraint follows its operand after a colon.

use super::{Bank, BlockId, Condition, Constraint, Exit, Function, Incoming, Instruction, Kind, Mention, Place, Vreg};
use cranelift_entity::EntityRef;
use std::fmt::{self, Write};
use wavelift_isa::{Operand, Reg, RegRange, Target, ValueType};

impl Function {
    pub fn print(&self, target: &Target) -> String {
        self.print_with(target, false)
    }

    pub fn print_with(&self, target: &Target, origins: bool) -> String {
        Printer { function: self, target, origins }.to_string()
    }

    /// The register as printed functions spell it.
    pub fn name_of(&self, vreg: Vreg) -> String {
        let bank = match self.banks[vreg] {
            Bank::Scalar => "s",
            Bank::Vector => "v",
            Bank::Accumulator => "a",
            Bank::ScalarSlot => "lane",
            Bank::VectorSlot => "slot",
        };
        format!("%{bank}{}", vreg.index())
    }
}

struct Printer<'a> {
    function: &'a Function,
    target: &'a Target,
    origins: bool,
}

impl fmt::Display for Printer<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.function.blocks.keys().try_for_each(|block| self.block(block, out))
    }
}

impl Printer<'_> {
    fn block(&self, id: BlockId, out: &mut impl Write) -> fmt::Result {
        let (function, block) = (self.function, &self.function.blocks[id]);
        write!(out, "{id}:")?;
        let edges = [
            ("wave from", &block.linear_predecessors[..]),
            ("lanes from", &block.logical_predecessors),
            ("lanes to", &block.logical_successors),
        ];
        for (title, blocks) in edges.into_iter().filter(|(_, blocks)| !blocks.is_empty()) {
            write!(out, " ; {title} {}", join(blocks.iter().map(BlockId::to_string), " "))?;
        }
        if block.is_cold {
            write!(out, " ; cold")?;
        }
        if block.loop_depth > 0 {
            write!(out, " ; depth {}", block.loop_depth)?;
        }
        writeln!(out)?;
        for phi in function.phis_of(id) {
            let incoming = function.incoming_of(phi).iter().map(|&incoming| match incoming {
                Incoming::Register(vreg) => function.name_of(vreg),
                Incoming::Constant(bits) => format!("{bits:#x}"),
                Incoming::Undefined => "undefined".into(),
            });
            writeln!(out, "  {} = phi {}", function.name_of(phi.result), join(incoming, ", "))?;
        }
        for instruction in function.instructions_of(id) {
            write!(out, "  {}", self.instruction(instruction).trim_end())?;
            if self.origins {
                write!(out, " @{}", instruction.origin.0)?;
            }
            writeln!(out)?;
        }
        match block.exit {
            Exit::End => Ok(()),
            Exit::Jump(target) => writeln!(out, "  jump {target}"),
            Exit::Branch { condition, if_true, if_false } => {
                let condition = if condition == Condition::Scc { "scc" } else { "any lane" };
                writeln!(out, "  if {condition} {if_true} else {if_false}")
            }
        }
    }

    fn instruction(&self, instruction: &Instruction) -> String {
        let inst = &self.function.side_table.expand(&instruction.inst);
        let results = self.operands(self.function.definitions(instruction), &inst.dst, Place::Destination);
        let sources = self.operands(self.function.uses(instruction), &inst.src, Place::Source);
        let operation = match instruction.kind {
            Kind::Real | Kind::SoftWait => inst.op.name().to_owned(),
            Kind::Pseudo(pseudo) => format!("{pseudo:?}"),
            kind => format!("{kind:?}"),
        };
        let equals = if results.is_empty() { "" } else { " = " };
        let mut text = format!("{results}{equals}{operation} {sources}").trim_end().to_owned();
        let mods = &inst.mods;
        let numbers = [
            ("offset", mods.offset),
            ("offset1", mods.offset1.into()),
            ("simm16", mods.simm16.into()),
            ("neg", mods.neg.into()),
            ("abs", mods.abs.into()),
            ("op_sel", mods.op_sel.into()),
            ("clamp", mods.clamp.into()),
        ];
        text.extend(
            numbers.iter().filter(|(_, number)| *number != 0).map(|(name, number)| format!(" {name}:{number}")),
        );
        text + if instruction.pinned && instruction.kind == Kind::Real { " ; pinned" } else { "" }
    }

    /// The operands of each slot in turn, virtual or physical, and then the hidden ones.
    fn operands(&self, mentions: &[Mention], slots: &[Operand], place: fn(u8) -> Place) -> String {
        let at = |place| {
            let operands = mentions.chunk_by(|_, next| next.index != 0);
            operands.filter(move |operand| operand[0].place == place).map(|operand| self.operand(operand))
        };
        let mut texts = Vec::new();
        for (slot, &physical) in slots.iter().enumerate() {
            let count = texts.len();
            texts.extend(at(place(slot as u8)));
            if texts.len() == count {
                texts.extend(self.physical(physical));
            }
        }
        join(texts.into_iter().chain(at(Place::Hidden)).chain(at(Place::Clobbered)), ", ")
    }

    fn operand(&self, dwords: &[Mention]) -> String {
        let names = join(dwords.iter().map(|mention| self.function.name_of(mention.vreg)), " ");
        let names = if dwords.len() > 1 { format!("[{names}]") } else { names };
        match dwords[0].constraint {
            Constraint::Any => names,
            Constraint::Fixed(reg) => format!("{names}:{}", register(reg)),
            Constraint::Tied(index) => format!("{names}:tied{index}"),
            Constraint::EarlyClobber => format!("{names}:early"),
            Constraint::EarlyFixed(reg) => format!("{names}:early:{}", register(reg)),
            Constraint::PreferVcc => format!("{names}:vcc?"),
        }
    }

    fn physical(&self, operand: Operand) -> Option<String> {
        match operand {
            Operand::Reg(RegRange { first, .. }) => Some(register(first)),
            Operand::Inline(inline) if inline.as_integer().is_some() => inline.as_integer().map(|it| it.to_string()),
            _ => operand.constant_bits(ValueType::B32, self.target).map(|bits| format!("{bits:#x}")),
        }
    }
}

fn register(reg: Reg) -> String {
    match reg {
        Reg::VCC => "vcc".into(),
        Reg::EXEC => "exec".into(),
        Reg::M0 => "m0".into(),
        Reg::NULL => "null".into(),
        _ if reg.is_sgpr() => format!("s{}", reg.index()),
        _ if reg.is_vgpr() => format!("v{}", reg.index()),
        _ if reg.is_agpr() => format!("a{}", reg.index()),
        _ => format!("special{}", reg.0),
    }
}

fn join(texts: impl Iterator<Item = String>, separator: &str) -> String {
    texts.collect::<Vec<_>>().join(separator)
}
