//! Writes the arrays. They refer to one another by index, so that loading the program relocates nothing.

use std::collections::{BTreeMap, HashMap};

use crate::row::Row;
use crate::vocabulary::{ABSENT, Format, InstructionSet, OPCODE_SLOTS, SPELLING_SLOTS, spelling_slot};
use crate::{Result, properties, semantics, timing};

/// Distinct pieces of text, numbered in the order of their first use.
#[derive(Default)]
struct Pool {
    entries: Vec<String>,
    indices: HashMap<String, u16>,
}

impl Pool {
    fn intern(&mut self, entry: &str) -> u16 {
        *self.indices.entry(entry.into()).or_insert_with(|| {
            self.entries.push(entry.into());
            self.entries.len() as u16 - 1
        })
    }

    fn array(&self, name: &str, ty: &str) -> String {
        array(name, ty, &self.entries)
    }

    fn constants(&self, prefix: &str, ty: &str) -> String {
        let constant = |(index, entry)| format!("const {prefix}_{index}: {ty} = {entry};\n");
        self.entries.iter().enumerate().map(constant).collect()
    }
}

fn array(name: &str, ty: &str, entries: &[String]) -> String {
    format!("pub static {name}: [{ty}; {}] = [\n{}];\n", entries.len(), entries.join(",\n"))
}

#[derive(Default)]
struct Tables {
    /// The operations' own names come first, so that an operation's index is also its name's.
    names: Pool,
    signatures: Pool,
    rules: Pool,
    encodings: Pool,
    encoding_of: Vec<u16>,
    op_of: Vec<u16>,
    /// The instruction sets on which a name means an operation.
    spellings: BTreeMap<(u16, u16), u16>,
}

/// The name and content of each file.
pub fn files(rows: &[Row]) -> Result<[(&'static str, Vec<u8>); 5]> {
    let mut tables = Tables::default();
    let mut operations = Vec::new();
    for row in rows {
        if usize::from(tables.names.intern(&row.name)) == operations.len() {
            operations.push(row);
        }
    }
    tables.encoding_of = vec![ABSENT; InstructionSet::ALL.len() * operations.len()];
    tables.op_of = vec![ABSENT; InstructionSet::ALL.len() * OPCODE_SLOTS];
    for &set in InstructionSet::ALL {
        for row in rows {
            tables.add(row, set, operations.len()).map_err(|error| format!("{} on {set:?}: {error}", row.name))?;
        }
    }
    let constant = |(index, row): (_, &&Row)| format!("pub const {}: Op = Op({index});\n", row.name.to_uppercase());
    let bytes = |indices: &[u16]| indices.iter().flat_map(|index| index.to_le_bytes()).collect();
    Ok([
        ("op.rs", operations.iter().enumerate().map(constant).collect::<String>().into()),
        ("tables.rs", tables.source(&operations)?.into()),
        ("encoding_of.bin", bytes(&tables.encoding_of)),
        ("op_of.bin", bytes(&tables.op_of)),
        ("spellings.bin", bytes(tables.hashed_spellings().as_flattened())),
    ])
}

impl Tables {
    fn add(&mut self, row: &Row, set: InstructionSet, op_count: usize) -> Result<()> {
        let opcodes = || row.opcodes.iter().filter(|opcode| opcode.sets.contains(set));
        let Some(native) = opcodes().next() else { return Ok(()) };
        let op = self.names.intern(&row.name);
        let (rules, needs) = properties::rules(row, set, native.format);
        let timing = timing::source(row, set)?;
        let long = rules.contains("VOP3").then(|| Format::Vop3.slot(native.format.vop3_base(set) + native.number));
        for slot in opcodes().map(|opcode| opcode.format.slot(opcode.number)).chain(long) {
            let other = std::mem::replace(&mut self.op_of[set as usize * OPCODE_SLOTS + slot], op);
            if other != ABSENT {
                return Err(format!("{} has the same opcode", self.names.entries[usize::from(other)]));
            }
        }
        let aliases = row.spellings.iter().filter(|spelling| spelling.accepted.contains(set));
        for name in aliases.map(|spelling| spelling.name.as_str()).chain([row.mnemonic(set)]) {
            *self.spellings.entry((self.names.intern(name), op)).or_default() |= 1 << set as u8;
        }
        let opcode_in = |format| opcodes().find(|opcode| opcode.format == format).map(|opcode| opcode.number);
        let encoding = format!(
            "Encoding {{ name: {}, format: Format::{:?}, opcode: {}, dual_opcode: {:?}, long_dual_opcode: {:?}, \
             signature: {}, rules: RULES_{}, needs: {needs}, timing: {timing} }}",
            self.names.intern(row.mnemonic(set)),
            native.format,
            native.number,
            opcode_in(Format::Vopd),
            opcode_in(Format::Vopd3),
            self.signatures.intern(&row.operands.signature()),
            self.rules.intern(&rules),
        );
        let place = &mut self.encoding_of[set as usize * op_count + usize::from(op)];
        match std::mem::replace(place, self.encodings.intern(&encoding)) {
            ABSENT => Ok(()),
            _ => Err("an earlier row has an opcode here too".into()),
        }
    }

    /// Name, operation and instruction sets, by open addressing.
    fn hashed_spellings(&self) -> Vec<[u16; 3]> {
        let mut table = vec![[ABSENT; 3]; SPELLING_SLOTS];
        assert!(self.spellings.len() < SPELLING_SLOTS / 2, "SPELLING_SLOTS must grow");
        for (&(name, op), &sets) in &self.spellings {
            let mut slot = spelling_slot(&self.names.entries[usize::from(name)]);
            while table[slot][0] != ABSENT {
                slot = (slot + 1) % SPELLING_SLOTS;
            }
            table[slot] = [name, op, sets];
        }
        table
    }

    fn source(&self, operations: &[&Row]) -> Result<String> {
        let (mut shapes, mut meanings) = (Pool::default(), Pool::default());
        let (mut infos, mut all_semantics) = (Vec::new(), Vec::new());
        for row in operations {
            all_semantics.push(format!("SEMANTICS_{}", meanings.intern(&semantics::source(row)?)));
            let shape = shapes.intern(&properties::info(row));
            let op = |name: &String| self.names.indices.get(name).filter(|&&op| usize::from(op) < operations.len());
            let commuted = properties::commuted(row).map(|name| op(&name).ok_or(format!("{name} has no row")));
            let relatives = [commuted.transpose()?, properties::variant(row).and_then(|name| op(&name))];
            let [commuted, variant] = relatives.map(|op| op.map_or("None".into(), |op| format!("Some(Op({op}))")));
            infos.push(format!("OpInfo {{ commuted: {commuted}, variant: {variant}, ..INFO_{shape} }}"));
        }
        let mut starts = vec![0];
        for name in &self.names.entries {
            starts.push(starts[starts.len() - 1] + name.len());
        }
        let parts = [
            format!("pub const OP_COUNT: usize = {};\n", operations.len()),
            format!("const NAME_TEXT: &str = {:?};\n", self.names.entries.concat()),
            format!("static NAME_STARTS: [u32; {}] = {starts:?};\n", starts.len()),
            shapes.constants("INFO", "OpInfo"),
            array("OP_INFO", "OpInfo", &infos),
            meanings.constants("SEMANTICS", "Semantics"),
            array("SEMANTICS", "Semantics", &all_semantics),
            self.rules.constants("RULES", "Rules"),
            self.signatures.array("SIGNATURES", "Signature"),
            self.encodings.array("ENCODINGS", "Encoding"),
        ];
        Ok(parts.concat())
    }
}
