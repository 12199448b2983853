//! The words around a function, a parameter or a call.
//!
//! An unknown word on a parameter or a result is an error, since it might change how the value is passed. One in an
//! attribute group is passed over, but for those that are known to change what the function does.

use super::Parser;
use super::scanner::Scanner;
use crate::translate::{HIDDEN_PARAMETER, apply_attribute, denormal_mode, unsupported_attribute};
use crate::{Result, fail};
use smallvec::SmallVec;
use wavelift_ir::{Attributes, CallingConvention, Extension, Layout, Parameter, Passing, Stage};

impl Parser<'_> {
    pub fn calling_convention(&mut self) -> Result<CallingConvention> {
        let (origin, word) = (self.scanner.origin(), self.scanner.peek_word());
        let convention = match word {
            b"ccc" | b"fastcc" | b"coldcc" | b"spir_func" => CallingConvention::Callable,
            b"amdgpu_kernel" | b"spir_kernel" => CallingConvention::Kernel,
            b"amdgpu_gfx" => CallingConvention::Graphics,
            b"amdgpu_ls" => CallingConvention::Shader(Stage::Local),
            b"amdgpu_hs" => CallingConvention::Shader(Stage::Hull),
            b"amdgpu_es" => CallingConvention::Shader(Stage::Export),
            b"amdgpu_vs" => CallingConvention::Shader(Stage::Vertex),
            b"amdgpu_gs" => CallingConvention::Shader(Stage::Geometry),
            b"amdgpu_ps" => CallingConvention::Shader(Stage::Pixel),
            b"amdgpu_cs" => CallingConvention::Shader(Stage::Compute),
            _ if word.starts_with(b"amdgpu_") || word.ends_with(b"cc") => {
                return fail(origin, format!("the calling convention `{}` is not supported", word.escape_ascii()));
            }
            _ => return Ok(CallingConvention::Callable),
        };
        self.scanner.advance(word.len());
        Ok(convention)
    }

    /// The number after `align`.
    pub fn alignment(&mut self) -> Result<u32> {
        let origin = self.scanner.origin();
        let bytes =
            if self.scanner.peek() == b'(' { self.scanner.number_in_parentheses()? } else { self.scanner.number()? };
        self.blaming(origin, |out| out.alignment(bytes))
    }

    /// The attributes of a parameter, an argument or a result.
    #[inline(always)]
    pub fn parameter_attributes(&mut self, parameter: &mut Parameter) -> Result<()> {
        let has_words = |scanner: &Scanner| matches!(scanner.peek(), b'a'..=b'z' | b'"');
        let is_bare = !has_words(&self.scanner) || self.scanner.eat_word(b"noundef") && !has_words(&self.scanner);
        if is_bare { Ok(()) } else { self.parameter_words(parameter) }
    }

    #[inline(never)]
    fn parameter_words(&mut self, parameter: &mut Parameter) -> Result<()> {
        let mut align = None;
        loop {
            let (before, word) = (self.scanner, self.scanner.peek_word());
            self.scanner.advance(word.len());
            match word {
                b"align" => align = Some(self.alignment()?),
                b"zeroext" => parameter.extension = Extension::Zero,
                b"signext" => parameter.extension = Extension::Sign,
                b"inreg" => parameter.passing = Passing::InRegister,
                b"byval" => parameter.passing = Passing::ByValue(self.pointee()?),
                b"byref" => parameter.passing = Passing::ByReference(self.pointee()?),
                b"noalias" => parameter.no_alias = true,
                b"readonly" | b"readnone" => parameter.read_only = true,
                b"writeonly" => parameter.write_only = true,
                b"noundef" | b"nonnull" | b"nocapture" | b"nofree" | b"returned" | b"immarg" | b"writable"
                | b"noext" => {}
                b"allocalign" | b"allocptr" | b"dead_on_unwind" | b"nofreeobj" => {}
                b"captures"
                | b"dereferenceable"
                | b"dereferenceable_or_null"
                | b"range"
                | b"nofpclass"
                | b"initializes"
                | b"sret"
                | b"elementtype"
                | b"dead_on_return" => self.scanner.skip_arguments()?,
                b"nest" | b"alignstack" | b"inalloca" | b"preallocated" | b"swiftself" | b"swiftasync"
                | b"swifterror" => {
                    return refuse(before, word);
                }
                [] if self.scanner.peek() == b'"' => {
                    if *self.string_attribute()?[0] == *HIDDEN_PARAMETER.as_bytes() {
                        return refuse(before, HIDDEN_PARAMETER.as_bytes());
                    }
                }
                _ => {
                    self.scanner = before;
                    break;
                }
            }
        }
        self.out.align_parameter(parameter, align)
    }

    fn pointee(&mut self) -> Result<Layout> {
        self.scanner.expect(b'(')?;
        let ty = self.value_type()?;
        self.scanner.expect(b')').map(|()| self.out.module.aggregates.layout(ty))
    }

    /// `"key"` or `"key"="value"`
    fn string_attribute(&mut self) -> Result<[std::borrow::Cow<'_, [u8]>; 2]> {
        let key = self.scanner.string()?;
        Ok([key, if self.scanner.eat(b'=') { self.scanner.string()? } else { Default::default() }])
    }

    /// Steps over the attributes of a function or a call.
    #[inline]
    pub fn skip_function_attributes(&mut self) -> Result<()> {
        loop {
            match self.scanner.peek() {
                b'#' if self.scanner.digits(1).is_some() => drop(self.scanner.number_after(1)?),
                b'"' => drop(self.string_attribute()?),
                b'a'..=b'z' if self.scanner.keyword(|word| is_function_attribute(word).then_some(())).is_some() => {
                    self.scanner.skip_arguments()?;
                }
                _ => return Ok(()),
            }
        }
    }

    /// Reads the attributes of a function, or those of a group up to its `}`.
    pub fn function_attributes(&mut self, attributes: &mut Attributes, in_group: bool) -> Result<()> {
        let mut f32_denormals = None;
        loop {
            let (origin, word) = (self.scanner.origin(), self.scanner.peek_word());
            match self.scanner.peek() {
                b'#' if !in_group => {
                    let number = self.scanner.number_after(1)?;
                    let earlier = self.earlier_groups.iter().filter(|(own, _)| *own == number).map(|(_, at)| at);
                    for group in earlier.chain(self.groups.get(&number)).copied().collect::<SmallVec<[_; 1]>>() {
                        self.revisit(group, |parser| {
                            parser.scanner.expect(b'{')?;
                            parser.function_attributes(attributes, true)?;
                            parser.scanner.expect(b'}')
                        })?;
                    }
                }
                b'"' => {
                    let [key, value] = self.string_attribute()?;
                    let [key, value] = [&key, &value].map(|text| str::from_utf8(text).unwrap_or_default());
                    apply_attribute(attributes, key, value).or_else(|cause| fail(origin, cause))?;
                    f32_denormals = (key == "denormal-fp-math-f32")
                        .then_some(attributes.float_mode.f32_denormals)
                        .or(f32_denormals);
                }
                _ if !word.is_empty() && (in_group || is_function_attribute(word)) => {
                    self.scanner.advance(word.len());
                    match word {
                        b"noinline" => attributes.no_inline = true,
                        b"alwaysinline" => attributes.always_inline = true,
                        b"strictfp" => attributes.strict_floats = true,
                        b"optnone" => attributes.optimise_none = true,
                        b"naked" | b"returns_twice" => return refuse(self.scanner.moved_to(origin), word),
                        b"denormal_fpenv" => self.denormal_environment(attributes)?,
                        _ if self.scanner.eat(b'=') => drop(self.scanner.number()?),
                        _ => self.scanner.skip_arguments()?,
                    }
                }
                _ => {
                    attributes.float_mode.f32_denormals = f32_denormals.unwrap_or(attributes.float_mode.f32_denormals);
                    return Ok(());
                }
            }
        }
    }

    /// `(preservesign)` or `(ieee, float: preservesign|dynamic)`, from LLVM 23 on.
    fn denormal_environment(&mut self, attributes: &mut Attributes) -> Result<()> {
        self.scanner.expect(b'(')?;
        self.list(b')', |parser| {
            let scanner = &mut parser.scanner;
            let only_f32 = scanner.eat_word(b"float") && scanner.eat(b':');
            let known =
                |word| str::from_utf8(word).ok().filter(|word| !word.is_empty() && denormal_mode(word, word).is_some());
            let outputs = scanner.expect_keyword("a denormal mode", known)?;
            let inputs = if scanner.eat(b'|') { scanner.expect_keyword("a denormal mode", known)? } else { outputs };
            let mode = &mut attributes.float_mode;
            mode.f32_denormals = denormal_mode(outputs, inputs).unwrap_or_default();
            if !only_f32 {
                mode.other_denormals = mode.f32_denormals;
            }
            Ok(())
        })
    }
}

#[cold]
fn refuse(at: Scanner, attribute: &[u8]) -> Result<()> {
    fail(at.origin(), unsupported_attribute(&attribute.escape_ascii().to_string()))
}

#[rustfmt::skip]
fn is_function_attribute(word: &[u8]) -> bool {
    matches!(
        word,
        b"alignstack" | b"allockind" | b"allocsize" | b"alwaysinline" | b"argmemonly" | b"builtin" | b"cold"
            | b"convergent" | b"denormal_fpenv" | b"hot" | b"inaccessiblemem_or_argmemonly" | b"inaccessiblememonly"
            | b"inlinehint" | b"memory" | b"minsize" | b"mustprogress" | b"nobuiltin" | b"nocallback"
            | b"nocreateundeforpoison" | b"nodivergencesource" | b"noduplicate" | b"nofree" | b"noimplicitfloat"
            | b"noinline" | b"nomerge" | b"nonlazybind" | b"noprofile" | b"norecurse" | b"noredzone" | b"noreturn"
            | b"nosync" | b"nounwind" | b"null_pointer_is_valid" | b"optdebug" | b"optnone" | b"optsize" | b"readnone"
            | b"readonly" | b"speculatable" | b"ssp" | b"sspreq" | b"sspstrong" | b"strictfp" | b"uwtable"
            | b"willreturn" | b"writeonly" | b"naked" | b"returns_twice" | b"disable_sanitizer_instrumentation"
            | b"nosanitize_bounds" | b"nosanitize_coverage" | b"sanitize_address" | b"sanitize_memory"
            | b"sanitize_thread" | b"optforfuzzing" | b"skipprofile"
    )
}
