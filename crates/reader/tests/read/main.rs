//! The reader on good, malformed and damaged input.

mod zig;

use wavelift_ir::{Linkage, Module, Observer, SymbolNames, print_function};
use wavelift_reader::read;

const TOUR: &[u8] = include_bytes!("tour.ll");
const TOUR_BITCODE: &[u8] = include_bytes!("tour.bc");
const DIALECTS: &[u8] = include_bytes!("dialects.ll");

#[track_caller]
fn verified(module: Module) -> Module {
    Observer::verifying().watch_module().after_module("read", &module).unwrap();
    module
}

fn print(input: &[u8]) -> String {
    let module = verified(read(input).unwrap());
    let mut text = format!("version {:?}, kept {:?}\n", module.code_object_version, module.kept);
    for variable in module.globals.values() {
        let contents =
            variable.initialiser.as_ref().map(|contents| format!("{:02x?} {:?}", contents.bytes, contents.addresses));
        let (name, linkage, space, layout) = (&variable.name, variable.linkage, variable.space, variable.layout);
        text += &format!("@{name}: {linkage:?} {space:?} {layout:?} = {}\n", contents.as_deref().unwrap_or("?"));
    }
    text.extend(module.aliases.iter().map(|alias| format!("@{} = @{}\n", alias.name, module.name(alias.symbol))));
    let names = SymbolNames::new(&module);
    for function in module.functions.values() {
        let (attributes, body) = (&function.attributes, function.body.as_ref().unwrap());
        let (size, waves, denormals) =
            (attributes.flat_workgroup_size, attributes.waves_per_simd, attributes.float_mode.f32_denormals);
        text += &format!("\n; workgroup {size:?}, waves {waves:?}, {denormals:?}\n");
        text += &print_function(&function.name, &module.aggregates, &function.signature, body, &names);
    }
    text
}

#[test]
fn the_whole_language() {
    insta::assert_snapshot!(print(TOUR));
}

#[test]
fn other_versions_and_dialects() {
    insta::assert_snapshot!(print(DIALECTS));
}

#[test]
fn bitcode_reads_as_its_text_does() {
    assert_eq!(print(TOUR_BITCODE), print(TOUR));
}

/// `placed.bc` is `llvm-as-22 placed.ll`.
#[test]
fn places_are_read_from_text_and_bitcode() {
    for input in [&include_bytes!("placed.ll")[..], include_bytes!("placed.bc")] {
        let module = verified(read(input).unwrap());
        let variables: Vec<_> = module.globals.values().map(|it| (it.fixed_address, it.section.as_deref())).collect();
        assert_eq!(variables, [(Some(48), None), (None, Some("list"))]);
        let functions: Vec<_> = module
            .functions
            .values()
            .map(|it| (it.linkage, it.attributes.code_align, it.attributes.lds_kernel_id))
            .collect();
        assert_eq!(functions, [(Linkage::Weak, 64, 0), (Linkage::External, 0, 3)]);
    }
}

/// Each is what `llvm-as-22` makes of a function with that attribute or bundle.
#[test]
fn bitcode_is_refused_as_its_text_is() {
    let cases = [
        (&include_bytes!("refused/naked.bc")[..], "`naked`"),
        (include_bytes!("refused/nest.bc"), "`nest`"),
        (include_bytes!("refused/prefix.bc"), "`prefix`"),
        (include_bytes!("refused/bundle.bc"), "operand bundles"),
    ];
    for (input, cause) in cases {
        assert!(read(input).unwrap_err().message.contains(cause), "{cause}");
    }
}

#[test]
fn each_fault_has_its_place_and_cause() {
    let reports = include_str!("malformed.ll").lines().skip(1).map(|line| {
        let error = read(line.as_bytes()).expect_err(line);
        format!("{line}\n{:>1$} {error}\n", "^", error.origin.0 as usize + 1)
    });
    insta::assert_snapshot!(reports.collect::<String>());
}

#[test]
fn deep_nesting_is_refused() {
    let text = format!("@g = external global {}", "{".repeat(100_000));
    assert_eq!(read(text.as_bytes()).unwrap_err().message, "types and constants cannot nest more than 128 deep");
}

#[test]
fn damaged_input_gives_an_error_or_valid_ir() {
    let rounds = std::env::var("WAVELIFT_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    for whole in [TOUR, DIALECTS, TOUR_BITCODE] {
        for _ in 0..rounds {
            let (mut bytes, at) = (whole.to_vec(), random.usize(..whole.len()));
            let (end, other) = (whole.len().min(at + random.usize(1..40)), random.usize(..whole.len() - 40));
            match random.u8(..5) {
                0 => bytes.truncate(at),
                1 => drop(bytes.drain(at..end)),
                2 => bytes[at..end].copy_from_slice(&whole[other..][..end - at]),
                _ => bytes[at] ^= 1 << random.u8(..8),
            }
            match read(&bytes) {
                Ok(module) => drop(verified(module)),
                Err(error) => assert!(error.origin.0 as usize <= bytes.len(), "{error}"),
            }
        }
    }
}

#[test]
fn threads_give_the_same_module_and_the_same_error() {
    let function = |at: usize| {
        let (ty, comment) = (format!("{{ [{} x i8], {{ i32, [{at} x i16] }} }}", 9 - at), " ".repeat(100_000));
        format!(
            "define void @f{at}(ptr %p) {{ ;{comment}\n%v = call {ty} %p({ty} poison), !dbg !{at}\nret void\n}}\n\
             !{at} = !DILocation(line: 1, scope: !DISubprogram(file: !DIFile(filename: \"{at}.c\")))\n"
        )
    };
    let source: String = (0..6).map(function).collect();
    let outcome = |source: &str, threads| {
        let module = verified(wavelift_reader::read_with_libraries(source.as_bytes(), &[], false, threads)?);
        let text = module.functions.values().map(|it| {
            let body = it.body.as_ref().unwrap();
            print_function(&it.name, &module.aggregates, &it.signature, body, &SymbolNames::new(&module))
        });
        let map = &module.source_map;
        let files: Vec<_> =
            map.lines.iter().map(|&(at, place)| (at, map.names[map.places[place].file].clone())).collect();
        Ok::<_, wavelift_ir::Error>((text.collect::<String>(), files))
    };
    assert_eq!(outcome(&source, 1).unwrap().1.len(), 6);
    assert_eq!(outcome(&source, 1), outcome(&source, 3));
    let damaged = source.replace("!dbg !3", "!dbg !33").replace("!dbg !5", "!dbg !55");
    assert_eq!(outcome(&damaged, 1).unwrap_err(), outcome(&damaged, 3).unwrap_err());
}
