//! The instructions that call.

use super::Parser;
use super::scanner::Name;
use crate::translate::{Argument, BUNDLE_REFUSAL, Builtin, CONVERGENCE_BUNDLE, Meaning, Nodes, SymbolId, Target};
use crate::{Result, fail};
use smallvec::SmallVec;
use wavelift_ir::{
    AddressSpace, CallingConvention, Extension, Flags, InlineAsm, Op, Parameter, Signature, Terminator, Type, Value,
};

type Arguments = SmallVec<[Argument; 6]>;

#[derive(Clone, Copy)]
pub enum CallHead {
    /// It ends before the arguments.
    Builtin { id: SymbolId, builtin: Builtin, flags: Flags, result: Type },
    /// It ends before the callee.
    Other {
        convention: CallingConvention,
        result: Type,
        result_extension: Extension,
        tail: bool,
        space: AddressSpace,
        /// For a variadic function, how many parameters it names.
        fixed: Option<u16>,
    },
}

/// `text` is a function's type without its last `)`. Gives how many parameters come before its `...`, if it has one.
fn fixed_parameters(text: &[u8]) -> Option<u16> {
    let (mut depth, mut is_quoted, mut commas) = (0, false, 0u16);
    for &byte in text.trim_ascii_end().strip_suffix(b"...")?.iter().rev() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b')' | b']' | b'}' | b'>' => depth += 1,
            b'(' if depth == 0 => break,
            b'(' | b'[' | b'{' | b'<' => depth -= 1,
            b',' if depth == 0 => commas = commas.checked_add(1)?,
            _ => {}
        }
    }
    Some(commas)
}

impl<'a> Parser<'a> {
    /// What follows `call`.
    pub fn call_head(&mut self, tail: bool) -> Result<CallHead> {
        let flags = self.flags();
        let convention = self.calling_convention()?;
        let mut result = Parameter::new(Type::VOID);
        self.parameter_attributes(&mut result)?;
        let space = self.address_space()?.unwrap_or(AddressSpace::Flat);
        let type_start = self.scanner.origin();
        let ty = self.ty()?;
        let (origin, at_callee) = (self.scanner.origin(), self.scanner);
        if self.scanner.peek() == b'@' {
            let id = self.symbol()?;
            if let Some(builtin) = self.blaming(origin, |out| out.builtin(id))? {
                return Ok(CallHead::Builtin { id, builtin, flags, result: ty });
            }
            if matches!(self.out.meaning(id), Meaning::Undefined) {
                return fail(
                    origin,
                    format!("the function `@{}` is neither defined nor declared", self.out.symbol_name(id)),
                );
            }
            self.scanner = at_callee;
        }
        let fixed = self.scanner.since(type_start).trim_ascii_end().strip_suffix(b")").and_then(fixed_parameters);
        self.out.check_result(convention, &result)?;
        Ok(CallHead::Other { convention, result: ty, result_extension: result.extension, tail, space, fixed })
    }

    /// A dropped call that gives nothing has no value.
    #[inline(never)]
    pub fn call(&mut self, head: CallHead) -> Result<Option<Value>> {
        let mut arguments = Arguments::new();
        match head {
            CallHead::Builtin { id, builtin, flags, result } => {
                let value = match builtin {
                    Builtin::Ignored | Builtin::True => {
                        self.scanner.skip_group().map(|()| self.out.dropped_call(builtin, result))?
                    }
                    Builtin::ReadRegister => Some(self.read_register(result)?),
                    Builtin::Worded(worded) => {
                        let words = self.arguments_and_words(&mut arguments)?;
                        Some(self.out.call_worded((id, worded), result, (&arguments, &words), flags)?)
                    }
                    _ => {
                        self.arguments(&mut arguments)?;
                        Some(self.out.call_builtin(id, builtin, result, &arguments, flags)?)
                    }
                };
                self.call_suffix(matches!(builtin, Builtin::Ignored)).map(|()| value)
            }
            CallHead::Other { convention, result, result_extension, tail, space, fixed } => {
                let target = if self.scanner.eat_word(b"asm") {
                    Target::Asm(self.inline_asm()?)
                } else {
                    Target::Pointer(self.value(Type::pointer(space))?)
                };
                self.arguments(&mut arguments)?;
                self.call_suffix(false)?;
                let signature = Signature { convention, parameters: Vec::new(), result, result_extension };
                fixed.map_or(Ok(()), |fixed| self.out.pack_arguments(&mut arguments, fixed.into()))?;
                self.out.call(target, signature, &arguments, tail && fixed.is_none()).map(Some)
            }
        }
    }

    /// What follows `invoke`, in a function that returns `result`. Nothing throws on a GPU, so it is a call and a jump.
    #[cold]
    pub fn invoke(&mut self, name: Option<Name<'a>>, result: Type) -> Result<()> {
        let (origin, position) = (self.out.origin, self.out.position());
        let head = self.call_head(false)?;
        match self.call(head)?.filter(|&value| self.out.ty(value) != Type::VOID) {
            Some(value) => self.name_value(name, value, origin)?,
            None if name.is_some() => return self.out.fail("this instruction gives no value to name"),
            None => {}
        }
        self.scanner.expect_word(b"to")?;
        let normal = self.edge()?;
        self.scanner.expect_word(b"unwind")?;
        self.edge()?;
        self.out.terminate(Terminator::jump(normal, origin), result)?;
        while self.scanner.peek() == b',' {
            self.attachment(position)?;
        }
        Ok(())
    }

    /// What follows `landingpad`, in a block that is never reached.
    #[cold]
    pub fn landing_pad(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.scanner.eat_word(b"cleanup");
        while self.scanner.eat_word(b"catch") || self.scanner.eat_word(b"filter") {
            self.typed_constant()?;
        }
        Ok(self.out.body.intern(Op::Undefined, ty))
    }

    fn arguments(&mut self, arguments: &mut Arguments) -> Result<()> {
        self.scanner.expect(b'(')?;
        self.list(b')', |parser| parser.argument(arguments))
    }

    #[inline(always)]
    fn argument(&mut self, arguments: &mut Arguments) -> Result<()> {
        let mut parameter = Parameter::new(self.value_type()?);
        self.parameter_attributes(&mut parameter)?;
        arguments.push(Argument { value: self.value(parameter.ty)?, parameter });
        Ok(())
    }

    /// Gives the strings of the arguments that are metadata.
    #[cold]
    fn arguments_and_words(&mut self, arguments: &mut Arguments) -> Result<Vec<String>> {
        let mut words = Vec::new();
        self.scanner.expect(b'(')?;
        self.list(b')', |parser| {
            if !parser.scanner.eat_word(b"metadata") {
                return parser.argument(arguments);
            }
            if parser.scanner.peek_at(1) == b'"' {
                parser.scanner.expect(b'!')?;
                return parser.scanner.text().map(|word| words.push(word));
            }
            let node = parser.node()?;
            parser.strings(node).map(|strings| words.extend(strings))
        })?;
        Ok(words)
    }

    /// Attributes, which are hints on a call, and operand bundles.
    fn call_suffix(&mut self, is_dropped: bool) -> Result<()> {
        self.skip_function_attributes()?;
        match self.scanner.peek() {
            b'[' if is_dropped => self.scanner.skip_group(),
            b'[' => self.bundles(),
            _ => Ok(()),
        }
    }

    #[cold]
    fn bundles(&mut self) -> Result<()> {
        let origin = self.scanner.origin();
        self.scanner.advance(1);
        self.list(b']', |parser| {
            if parser.scanner.text()? != CONVERGENCE_BUNDLE {
                return fail(origin, BUNDLE_REFUSAL);
            }
            parser.scanner.expect(b'(')?;
            let token = parser.typed_value()?;
            parser.out.control_convergence(token);
            parser.scanner.expect(b')')
        })
    }

    fn inline_asm(&mut self) -> Result<InlineAsm> {
        let side_effects = self.scanner.eat_word(b"sideeffect");
        self.scanner.eat_word(b"alignstack");
        self.scanner.eat_word(b"unwind");
        let template = self.scanner.text()?;
        self.scanner.expect(b',')?;
        Ok(InlineAsm { template, constraints: self.scanner.text()?, side_effects, output_dwords: Vec::new() })
    }

    fn read_register(&mut self, ty: Type) -> Result<Value> {
        self.scanner.expect(b'(')?;
        self.scanner.expect_word(b"metadata")?;
        let node = self.node()?;
        self.scanner.expect(b')')?;
        let name = self.strings(node)?.concat();
        self.out.read_register(&name, ty)
    }
}
