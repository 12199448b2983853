//! Makes the merged loads and stores that [`super::neighbours`] has planned.

use super::Refiner;
use super::neighbours::Run;
use smallvec::{SmallVec, smallvec};
use wavelift_ir::{Op, Type, Value, low_bits};

type Dwords = SmallVec<[Value; 4]>;

impl Refiner<'_> {
    fn address(&mut self, run: &Run) -> Value {
        let offset = self.new.constant(run.address_type, run.offset as u128);
        let Some(base) = run.base else { return offset };
        self.new.emit_with(Op::Add, run.address_type, &[self.replacement(base), offset], run.address_flags)
    }

    fn dword(&mut self, value: Value, index: u32) -> Value {
        if self.new.ty(value).is_vector() { self.new.extract(value, index) } else { value }
    }

    fn tuple(&mut self, dwords: &[Value]) -> Value {
        match *dwords {
            [only] => only,
            _ => self.new.emit(Op::Build, Type::dwords(dwords.len() as u32), dwords),
        }
    }

    fn load_run(&mut self, index: usize) -> Value {
        let run = self.merges.runs[index].clone();
        let loaded = run.loaded.unwrap_or_else(|| {
            let address = self.address(&run);
            let loaded = self.new.emit(Op::Load(run.access), Type::dwords(run.bytes.div_ceil(4)), &[address]);
            self.new.body.set_aliasing(loaded, run.aliasing);
            loaded
        });
        *self.merges.runs[index].loaded.insert(loaded)
    }

    pub(super) fn merged_load(&mut self, value: Value) -> Option<Value> {
        let cells @ [Some(_), _] = self.merges.cells_of(value) else { return None };
        let mut dwords: Dwords = smallvec![self.new.undefined(Type::I32); self.new.ty(value).lanes() as usize];
        for cell in cells.into_iter().flatten() {
            let (loaded, at) = (self.load_run(cell.run), (cell.offset - self.merges.runs[cell.run].offset) as u32);
            for (dword, index) in dwords[cell.first_dword as usize..].iter_mut().zip(0..cell.bytes.div_ceil(4)) {
                *dword = self.dword(loaded, at / 4 + index);
            }
            if cell.bytes < 4 {
                let (lowered, mask) = (self.new.shift(Op::LShr, dwords[0], at % 4 * 8), low_bits(8 * cell.bytes));
                let shows_rest = self.demand.of(value) & !mask != 0;
                return Some(if shows_rest {
                    self.new.binary_with_constant(Op::And, lowered, mask.into())
                } else {
                    lowered
                });
            }
        }
        Some(self.tuple(&dwords))
    }

    /// Gives a stand-in, which nothing uses, if the store is part of a run.
    pub(super) fn merged_store(&mut self, value: Value) -> Option<Value> {
        let run = self.merges.runs[self.merges.cells_of(value)[0]?.run].clone();
        if run.last != value {
            return Some(value);
        }
        let mut dwords = Dwords::new();
        for index in run.cells.clone() {
            let cell = self.merges.cells[index];
            let (data, at) = (self.new.body.operands(cell.value)[1], (cell.offset - run.offset) as u32 % 4 * 8);
            match dwords.last_mut() {
                Some(last) if at != 0 => {
                    let lower = self.new.binary_with_constant(Op::And, *last, low_bits(at).into());
                    let raised = self.new.shift(Op::Shl, data, at);
                    let gathered = self.gather_bytes(raised, lower, low_bits(at + 8 * cell.bytes));
                    *last = gathered.unwrap_or_else(|| self.new.binary(Op::Or, raised, lower));
                }
                _ => dwords.extend((0..cell.bytes.div_ceil(4)).map(|index| self.dword(data, index))),
            }
        }
        let (address, data) = (self.address(&run), self.tuple(&dwords));
        let store = self.new.emit(Op::Store(run.access), Type::VOID, &[address, data]);
        self.new.body.set_aliasing(store, run.aliasing);
        Some(store)
    }
}
