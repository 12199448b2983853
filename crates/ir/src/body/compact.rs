//! Gives back the room of the values that passes have left behind.

use super::{Body, Value};
use cranelift_entity::EntityRef;

/// A smaller body is not worth the time.
const LEAST_VALUES: usize = 4096;

impl Body {
    /// Drops the instructions and parameters that no block lists, if they are many, and renumbers the rest in their order.
    /// If it has done so, gives the old number of each value.
    pub fn compact(&mut self) -> Option<Vec<Value>> {
        let listed = self.blocks.values().map(|data| data.parameters.len() + data.insts.len()).sum::<usize>();
        let count = listed + self.interned.len();
        if self.value_count() < LEAST_VALUES || count > self.value_count() / 3 * 2 {
            self.shrink_to_fit();
            return None;
        }
        let mut stays = vec![false; self.value_count()];
        self.interned().for_each(|value| stays[value.index()] = true);
        for data in self.blocks.values() {
            data.parameters.iter().chain(&data.insts).for_each(|value| stays[value.index()] = true);
        }
        let (mut kept, mut numbers) = (Vec::with_capacity(count), vec![Value(u32::MAX); self.value_count()]);
        for old in (0..self.value_count()).map(Value::new).filter(|old| stays[old.index()]) {
            numbers[old.index()] = Value::new(kept.len());
            kept.push(old);
        }

        let renumber = |value: &mut Value| *value = numbers[value.index()];
        let mut pool = Vec::new();
        let moved = |&old: &Value| {
            let mut inst = self.values[old.index()];
            match inst.slots.get_mut(..inst.inline_count.into()) {
                Some(operands) => operands.iter_mut().for_each(renumber),
                None => {
                    inst.slots[0] = Value::new(pool.len());
                    pool.extend(self.operands(old).iter().map(|operand| numbers[operand.index()]));
                }
            }
            inst
        };
        self.values = kept.iter().map(moved).collect();
        self.operand_pool = pool;
        self.interned.iter_mut().for_each(renumber);
        for data in self.blocks.values_mut() {
            data.insts.shrink_to_fit();
            data.parameters.iter_mut().chain(&mut data.insts).chain(data.terminator.values_mut()).for_each(renumber);
        }
        Some(kept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Builder, Exit, Op, Type};

    #[test]
    fn what_is_listed_keeps_its_operands() {
        let mut body = Body::default();
        let entry = body.add_block();
        let mut builder = Builder::new(&mut body, entry);
        let lanes = [0, 1, 2, 3].map(|bits| {
            (0..LEAST_VALUES).for_each(|_| _ = builder.emit(Op::StackSave, Type::I32, &[]));
            let constant = builder.constant(Type::I32, bits);
            builder.unary(Op::Abs, constant)
        });
        let vector = builder.emit(Op::Build, Type::dwords(4), &lanes);
        body.blocks[entry].insts = [&lanes[..], &[vector]].concat();
        body.blocks[entry].terminator.exit = Exit::Return(Some(vector));

        assert_eq!(body.compact().unwrap().last(), Some(&vector));
        let vector = body.blocks[entry].terminator.operand().unwrap();
        let constants: Vec<Value> = body.operands(vector).iter().map(|&lane| body.operands(lane)[0]).collect();
        assert_eq!(constants, [0, 1, 2, 3].map(|bits| body.constant(Type::I32, bits)));
        assert_eq!(body.value_count(), 9);
    }
}
