//! Inlined calls and call frames, in DWARF and in faults.

use gimli::{
    BaseAddresses, CieOrFde, DebugFrame, Encoding, EndianSlice, LittleEndian, Operation, Register, RegisterRule,
    UnwindContext, UnwindSection,
};
use wavelift::{CodeObject, Launch};
use wavelift_object::Object;

use crate::{compile, compiler};

const INLINED: &str = include_str!("inlined.ll");

/// The places that a fault names when the argument with this index is null.
fn chain(code: &CodeObject, null: usize) -> String {
    let mut buffers = [[0; 4]; 3];
    let mut launch = Launch::new(code, &[1], &[1]);
    for (index, buffer) in buffers.iter_mut().enumerate() {
        launch = if index == null { launch.null() } else { launch.buffer(buffer) };
    }
    let fault = launch.run().unwrap_err();
    let placed = [&fault].into_iter().chain(fault.related()).filter_map(|it| it.file().zip(it.line()));
    placed.map(|(file, line)| format!("{file}:{line}")).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_fault_names_the_calls_that_were_inlined_by_anyone() {
    let compiler = compiler("gfx1100", "");
    // `inlined.bc` is what `llvm-as` makes of the text.
    for code in [compile(&compiler, INLINED), compiler.compile("test.bc", include_bytes!("inlined.bc")).unwrap()] {
        assert_eq!(chain(&code, 0), "store.h:3 k.c:21 k.c:31");
        assert_eq!(chain(&code, 1), "k.c:22 k.c:31");
        assert_eq!(chain(&code, 2), "store.h:3 k.c:21 k.c:32");
    }
}

#[test]
fn without_debug_information_they_are_lines_of_the_input() {
    let lines = INLINED.lines().map(|line| line.split_once(", !dbg").map_or(line, |(code, _)| code));
    let code = compile(&compiler("gfx942", "").line_table(true), &lines.collect::<Vec<_>>().join("\n"));
    assert_eq!(chain(&code, 1), "test.ll:5 test.ll:11 test.ll:16");
    assert_eq!(chain(&code, 2), "test.ll:10 test.ll:17");
}

#[test]
fn an_error_in_inlined_code_has_its_own_line() {
    let source = INLINED.replace("store volatile i32 1, ptr addrspace(1) %place", r#"call void asm "nonsense", ""()"#);
    assert_eq!(compiler("gfx942", "").compile("test.ll", source.as_bytes()).unwrap_err().line(), Some(5));
}

#[test]
fn locations_and_scopes_that_lie_within_themselves_end() {
    let circular =
        INLINED.replace("scope: !5)\n!10", "scope: !5, inlinedAt: !8)\n!10").replace("scope: !6", "scope: !7");
    assert_eq!(chain(&compile(&compiler("gfx942", ""), &circular), 0), "store.h:3 k.c:21 k.c:31");
}

#[test]
fn no_function_starts_with_a_line_of_another() {
    let source = r#"
        define i32 @first(i32 %x) !dbg !2 {
          ret i32 %x, !dbg !3
        }
        define i32 @without_lines(i32 %x) {
          ret i32 %x
        }
        define i32 @late(i32 %x) !dbg !4 {
          %square = mul i32 %x, %x
          %sum = xor i32 %square, 5, !dbg !6
          ret i32 %sum, !dbg !5
        }
        !1 = !DIFile(filename: "k.c", directory: ".")
        !2 = distinct !DISubprogram(name: "first", file: !1)
        !3 = !DILocation(line: 2, scope: !2)
        !4 = distinct !DISubprogram(name: "late", file: !1)
        !5 = !DILocation(line: 7, scope: !4)
        !6 = !DILocation(line: 3, scope: !2, inlinedAt: !5)"#;
    let code = compile(&compiler("gfx942", ""), source);
    let (object, listing) = (Object::read(code.as_bytes()).unwrap(), code.disassembly().unwrap());
    let first_line = |name: &str| {
        let comment = listing.split_once(&format!("\n{name}:")).unwrap().1.split_once(" ; ").unwrap().1;
        object.source_of(u64::from_str_radix(comment.split_once(':').unwrap().0, 16).unwrap()).map(|it| it.line)
    };
    assert_eq!(["first", "without_lines", "late"].map(first_line), [Some(2), None, Some(7)]);
}

/// The listing, with each change in where the caller's registers are.
fn with_frames(code: &CodeObject) -> String {
    let object = Object::read(code.as_bytes()).unwrap();
    let frames = DebugFrame::new(&object[object.find_section(".debug_frame").unwrap()].data, LittleEndian);
    let spell = |expression: gimli::Expression<EndianSlice<LittleEndian>>| {
        let mut operations =
            expression.operations(Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 4 });
        let spelled = std::iter::from_fn(|| operations.next().ok()?).filter_map(|operation| match operation {
            Operation::Register { register } => Some(format!("r{}", register.0)),
            Operation::Piece { bit_offset: Some(offset), .. } => Some(format!("lane {}", offset / 32)),
            _ => None,
        });
        spelled.collect::<Vec<_>>().join(" ")
    };
    let (bases, mut rows) = (BaseAddresses::default(), Vec::new());
    let mut entries = frames.entries(&bases);
    while let Some(entry) = entries.next().unwrap() {
        let CieOrFde::Fde(partial) = entry else { continue };
        let (entry, mut context) = (partial.parse(DebugFrame::cie_from_offset).unwrap(), UnwindContext::new());
        let mut table = entry.rows(&frames, &bases, &mut context).unwrap();
        while let Some(row) = table.next_row().unwrap() {
            let gimli::CfaRule::Expression(frame) = row.cfa() else { panic!("the frame has no address space") };
            let rule = |(Register(number), rule): &(Register, RegisterRule<usize>)| match rule {
                RegisterRule::SameValue => String::new(),
                RegisterRule::Register(other) => format!(", r{number} in r{}", other.0),
                RegisterRule::Expression(pieces) => format!(", r{number} in {}", spell(pieces.get(&frames).unwrap())),
                other => format!(", r{number} {other:?}"),
            };
            let frame = spell(frame.get(&frames).unwrap());
            rows.push((
                row.start_address(),
                format!("frame({frame}){}", row.registers().map(rule).collect::<String>()),
            ));
        }
    }
    let annotate = |line: &str| {
        let (text, comment) = line.split_once(" ; ")?;
        let address = u64::from_str_radix(comment.split_once(':')?.0, 16).ok()?;
        let rules = rows.iter().filter(|row| row.0 == address).map(|row| format!("; {}\n", row.1));
        Some(format!("{}{}\n", rules.collect::<String>(), text.trim_end()))
    };
    code.disassembly().unwrap().lines().filter_map(annotate).collect()
}

/// Registers have their DWARF numbers: 16 is the program counter, 32 is `s0`, and 1536 or 2560 is `v0`.
#[test]
fn call_frames_follow_the_return_address_and_the_saved_registers() {
    let source = r#"
        define i32 @leaf(i32 %x) noinline !dbg !2 {
          ret i32 %x, !dbg !3
        }
        define i32 @outer(i32 %x, ptr inreg %callee) noinline {
          %y = call i32 %callee(i32 %x)
          %sum = add i32 %x, %y
          ret i32 %sum
        }
        define amdgpu_kernel void @k() {
          ret void
        }
        !1 = !DIFile(filename: "k.c", directory: ".")
        !2 = distinct !DISubprogram(name: "leaf", file: !1)
        !3 = !DILocation(line: 2, scope: !2)"#;
    let listings =
        ["gfx900", "gfx1100"].map(|id| format!("{id}\n{}", with_frames(&compile(&compiler(id, ""), source))));
    insta::assert_snapshot!(listings.join("\n"));
}
