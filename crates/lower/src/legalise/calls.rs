//! Arguments and results: a kernel's come from its argument segment, and all others go by registers as LLVM's AMDGPU
//! calling convention assigns them.

use super::pieces::{Piece, Pieces, dwords_in, register_type};
use super::{Legaliser, Outcome};
use wavelift_ir::{
    Access, AddressSpace, Call, Callee, CallingConvention, Extension, FloatPredicate, Function, InlineAsm, Intrinsic,
    Op, Parameter, Passing, Signature, Slot, Type, Value,
};
use wavelift_isa::Feature;

/// A result that needs more registers is stored through a hidden first argument.
const MAX_RESULT_REGISTERS: u32 = 32;
/// The same for `amdgpu_gfx`, if the largest workgroup leaves so many.
const MAX_GRAPHICS_RESULT_REGISTERS: u32 = 136;
/// How many more a `float` has than a `half`.
const EXTRA_FRACTION_BITS: u32 = 13;

impl Legaliser<'_> {
    /// Only pairs of 16-bit lanes share a register.
    fn is_passed_packed(&self, ty: Type) -> bool {
        ty.element_bits() == 16 && ty.lanes() > 1 && self.target.has(Feature::Insts16Bit)
    }

    /// Without 16-bit instructions, `half` and `bfloat` are passed as the `float` of the same value.
    fn is_passed_as_float(&self, ty: Type) -> bool {
        ty.is_float() && ty.element_bits() == 16 && !self.target.has(Feature::Insts16Bit) && !self.target.is_terascale()
    }

    /// The bits of that `float`. A NaN goes round the conversion, which would quiet it.
    fn widen_for_call(&mut self, piece: Piece, ty: Type) -> Value {
        let bits = self.lane(piece, Type::I16);
        let high = self.new.shift(Op::Shl, bits, 16);
        if ty == Type::BF16 {
            return high;
        }
        let half = self.lane(piece, Type::F16);
        let float = self.new.convert(Op::FpExt, Type::F32, half);
        let (number, is_nan) = (
            self.new.convert(Op::Bitcast, Type::I32, float),
            self.new.compare_floats(FloatPredicate::UNORDERED, float, float),
        );
        let payload = self.new.shift(Op::AShr, high, 16 - EXTRA_FRACTION_BITS);
        let nan = self.new.binary_with_constant(Op::Or, payload, f32::INFINITY.to_bits().into());
        self.new.select(is_nan, nan, number)
    }

    fn narrow_from_call(&mut self, register: Piece, ty: Type) -> Piece {
        if ty == Type::BF16 {
            return register.advanced(16);
        }
        let (bits, float) = (self.lane(register, Type::I32), self.lane(register, Type::F32));
        let half = self.new.convert(Op::FpTrunc, Type::F16, float);
        let (number, is_nan) = (
            self.lane(Piece::whole(half), Type::I16),
            self.new.compare_floats(FloatPredicate::UNORDERED, float, float),
        );
        let [sign, rest] = [(16, 0x8000), (EXTRA_FRACTION_BITS, 0x7fff)].map(|(shift, mask)| {
            let shifted = self.new.shift(Op::LShr, bits, shift);
            self.new.binary_with_constant(Op::And, shifted, mask)
        });
        let nan = self.new.binary(Op::Or, sign, rest);
        Piece::whole(self.new.select(is_nan, nan, number))
    }

    fn leaf_registers(&self, ty: Type) -> u32 {
        if self.is_passed_packed(ty) { ty.lanes().div_ceil(2) } else { ty.lanes() * ty.element_bits().div_ceil(32) }
    }

    fn register_count(&mut self, ty: Type) -> Outcome<u32> {
        Ok(self.leaves.of(ty)?.iter().map(|leaf| self.leaf_registers(leaf.ty)).sum())
    }

    /// The legal signature, and whether the result goes through memory.
    fn flatten(&mut self, old: &Signature) -> Outcome<(Signature, bool)> {
        let results = self.register_count(old.result)?;
        let is_graphics = old.convention == CallingConvention::Graphics;
        let is_demoted = match old.convention {
            CallingConvention::Graphics => results > MAX_GRAPHICS_RESULT_REGISTERS.min(self.target.least_vgprs),
            CallingConvention::Shader(_) => results > Type::MAX_LANES,
            CallingConvention::Callable | CallingConvention::Kernel => results > MAX_RESULT_REGISTERS,
        };
        let mut parameters = Vec::from_iter(is_demoted.then(|| Parameter::new(Type::I32)));
        for parameter in &old.parameters {
            let passing = match parameter.passing {
                Passing::ByReference(_) => Passing::Direct,
                passing => passing,
            };
            for leaf in self.leaves.of(parameter.ty)?.iter() {
                // That convention has no register for a lone boolean.
                let passing = if is_graphics && leaf.ty == Type::I1 { Passing::OnStack } else { passing };
                let register = Parameter { passing, ..Parameter::new(Type::I32) };
                parameters.extend(std::iter::repeat_n(register, self.leaf_registers(leaf.ty) as usize));
            }
        }
        let result = if is_demoted || results == 0 { Type::VOID } else { Type::dwords(results) };
        let signature = Signature { convention: old.convention, parameters, result, result_extension: Extension::None };
        Ok((signature, is_demoted))
    }

    /// Appends the registers that pass `old`.
    fn put_in_registers(&mut self, old: Value, extension: Extension, registers: &mut Pieces) -> Outcome {
        for leaf in self.leaves.of(self.old[old].ty)?.iter() {
            let (pieces, width) = (Pieces::from_slice(&self.pieces(old)[leaf.pieces()]), leaf.ty.element_bits());
            if self.is_passed_packed(leaf.ty) {
                registers.extend(self.pack(&pieces, width));
                continue;
            }
            for piece in pieces {
                if self.is_passed_as_float(leaf.ty) {
                    registers.push(Piece::whole(self.widen_for_call(piece, leaf.ty.element())));
                } else if let Some(extension) = extension_op(extension).filter(|_| width < 32 && leaf.ty.is_int()) {
                    let lane = self.lane(piece, leaf.ty.element());
                    registers.push(Piece::whole(self.resize(lane, width, Type::I32, extension)));
                } else {
                    registers.extend(self.pack(&[piece], width));
                }
            }
        }
        Ok(())
    }

    /// Takes a value of type `ty` from the front of `registers`.
    fn take_from_registers(&mut self, ty: Type, registers: &mut &[Piece]) -> Outcome<Pieces> {
        let mut pieces = Pieces::new();
        for leaf in self.leaves.of(ty)?.iter() {
            let (taken, rest) = registers.split_at(self.leaf_registers(leaf.ty) as usize);
            *registers = rest;
            if self.is_passed_packed(leaf.ty) {
                self.unpack(taken, leaf.ty, &mut pieces);
                continue;
            }
            if self.is_passed_as_float(leaf.ty) {
                pieces.extend(taken.iter().map(|&register| self.narrow_from_call(register, leaf.ty.element())));
                continue;
            }
            for lane in taken.chunks(leaf.ty.element_bits().div_ceil(32) as usize) {
                self.unpack(lane, leaf.ty.element(), &mut pieces);
            }
        }
        Ok(pieces)
    }

    /// Translates the function's arguments, and gives its legal signature.
    pub(super) fn receive(&mut self, function: &Function, arguments: &[Value]) -> Outcome<Signature> {
        if function.is_kernel() {
            self.load_kernel_arguments(function, arguments)?;
            return Ok(function.signature.clone());
        }
        let (signature, is_demoted) = self.flatten(&function.signature)?;
        let register = |index| Piece::whole(self.new.body.intern(Op::Argument(index), Type::I32));
        let registers: Pieces = (0..signature.parameters.len() as u32).map(register).collect();
        self.result_address = is_demoted.then(|| registers[0].value);
        let mut registers = &registers[is_demoted.into()..];
        for &argument in arguments {
            let pieces = self.take_from_registers(self.old[argument].ty, &mut registers)?;
            self.define(argument, &pieces);
        }
        Ok(signature)
    }

    /// The loads that go unused are dropped, and the others merged, later.
    fn load_kernel_arguments(&mut self, function: &Function, arguments: &[Value]) -> Outcome {
        let (segment, space) = match self.target.is_terascale() {
            true => (self.new.constant(Type::I32, 0), AddressSpace::Buffer0),
            false => (self.new.intrinsic(Intrinsic::KernargSegmentPtr, Type::I64, &[]), AddressSpace::Constant),
        };
        let places = function.kernel_arguments(self.leaves.aggregates).zip(&function.signature.parameters);
        for (&argument, ((offset, _), parameter)) in arguments.iter().zip(places) {
            let address = Piece::whole(self.further(segment, offset));
            let pieces = match parameter.passing {
                Passing::ByValue(_) => return Err("a kernel cannot take an argument `byval`; use `byref`".into()),
                _ if self.target.is_terascale() && parameter.ty.element() == Type::pointer(AddressSpace::Flat) => {
                    return Err(self.lacking("flat pointers", Feature::FlatAddressSpace));
                }
                Passing::ByReference(_) if self.target.is_terascale() && parameter.ty != Type::pointer(space) => {
                    return Err("a `byref` argument must be in address space 7".into());
                }
                Passing::ByReference(_) => Pieces::from_elem(address, 1),
                _ => self.load(Access::plain(space, 1), address, parameter.ty)?,
            };
            self.define(argument, &pieces);
        }
        Ok(())
    }

    /// What the legal function returns for `result`.
    pub(super) fn give_back(&mut self, result: Value) -> Outcome<Option<Value>> {
        if let Some(address) = self.result_address {
            self.store(self.result_access(self.old[result].ty), Piece::whole(address), result)?;
            return Ok(None);
        }
        let mut registers = Pieces::new();
        self.put_in_registers(result, self.result_extension, &mut registers)?;
        Ok((!registers.is_empty()).then(|| self.tuple(&registers, Type::I32)))
    }

    fn result_access(&self, ty: Type) -> Access {
        Access::plain(AddressSpace::Private, self.leaves.aggregates.layout(ty).align)
    }

    pub(super) fn call(&mut self, call: &Call, operands: &[Value]) -> Outcome<Pieces> {
        if let Callee::Asm(asm) = &call.callee {
            return self.inline_asm(asm, &call.signature, operands);
        }
        let (ty, (signature, is_demoted)) = (call.signature.result, self.flatten(&call.signature)?);
        let result_slot = is_demoted.then(|| {
            let slot = self.new.body.slots.push(Slot::new(self.leaves.aggregates.layout(ty)));
            Piece::whole(self.new.body.intern(Op::SlotAddress(slot), Type::I32))
        });
        let mut registers = Pieces::from_iter(result_slot);
        for (&operand, parameter) in operands.iter().zip(&call.signature.parameters) {
            self.put_in_registers(operand, parameter.extension, &mut registers)?;
        }
        let mut arguments: Vec<Value> = registers.iter().map(|&register| self.lane(register, Type::I32)).collect();
        arguments.extend(operands.get(call.signature.parameters.len()).map(|&callee| self.scalar(callee)));

        let result_type = signature.result;
        let legal =
            self.new.body.calls.push(Call { callee: call.callee.clone(), signature, tail: call.tail && !is_demoted });
        let result = self.new.emit(Op::Call(legal), result_type, &arguments);
        match result_slot {
            Some(slot) => self.load(self.result_access(ty), slot, ty),
            None => self.take_from_registers(ty, &mut &dwords_in(result, result_type.bits() / 32)[..]),
        }
    }

    fn inline_asm(&mut self, asm: &InlineAsm, old: &Signature, operands: &[Value]) -> Outcome<Pieces> {
        let mut arguments = Vec::with_capacity(operands.len());
        for &operand in operands {
            let ty = self.old[operand].ty;
            arguments.push(match self.old.constant_bits(operand) {
                _ if ty.is_aggregate() => return Err("inline assembly cannot take a struct or an array".into()),
                // It may be printed as an immediate.
                Some(bits) if matches!(ty, Type::I8 | Type::I16) => {
                    self.new.constant(Type::I32, ty.signed(bits) as u128)
                }
                // Lanes that differ in a scalar input are told apart by whole dwords.
                None if ty == Type::F16 && asm.scalar_inputs().any(|place| place == arguments.len()) => {
                    let half = self.scalar(operand);
                    self.dword(half, 0)
                }
                _ => self.register(operand),
            });
        }
        let outputs = self.leaves.of(old.result)?;
        // The selector sees to a boolean that is alone. Among others, a mask of lanes is a number of the wave's size.
        let is_mask = |at: usize| {
            let holds_mask = |place: &str| matches!(place, "s" | "r" | "{vcc}" | "{exec}") || place.starts_with("{s[");
            outputs[at].ty == Type::I1 && outputs.len() > 1 && asm.outputs().nth(at).is_some_and(holds_mask)
        };
        let mask = Type::int(self.target.wave_size());
        let held = |at: usize| if is_mask(at) { mask } else { outputs[at].ty };
        let sizes: Vec<u32> = (0..outputs.len()).map(|at| register_type(held(at)).bits().div_ceil(32)).collect();
        let result_type = match &outputs[..] {
            _ if sizes.iter().any(|&size| size > MAX_RESULT_REGISTERS)
                || sizes.iter().sum::<u32>() > Type::MAX_LANES =>
            {
                return Err("an output of this inline assembly is too large for registers".into());
            }
            [] => Type::VOID,
            [only] => register_type(only.ty),
            _ => Type::dwords(sizes.iter().sum()),
        };
        let parameters = arguments.iter().map(|&argument| Parameter::new(self.new.ty(argument))).collect();
        let signature = Signature { parameters, result: result_type, ..*old };
        let asm = InlineAsm { output_dwords: sizes.iter().map(|&size| size as u8).collect(), ..asm.clone() };
        let legal = self.new.body.calls.push(Call { callee: Callee::Asm(asm), signature, tail: false });
        let result = self.new.emit(Op::Call(legal), result_type, &arguments);

        let (dwords, mut pieces, mut at) = (dwords_in(result, sizes.iter().sum()), Pieces::new(), 0);
        for (output, size) in sizes.into_iter().enumerate() {
            self.unpack(&dwords[at..], held(output), &mut pieces);
            if let Some(last) = pieces.last_mut().filter(|_| is_mask(output)) {
                let lanes = self.lane(*last, mask);
                *last = Piece::whole(self.new.intrinsic(Intrinsic::InverseBallot, Type::I1, &[lanes]));
            }
            at += size as usize;
        }
        Ok(pieces)
    }
}

fn extension_op(extension: Extension) -> Option<Op> {
    match extension {
        Extension::None => None,
        Extension::Zero => Some(Op::ZExt),
        Extension::Sign => Some(Op::SExt),
    }
}
