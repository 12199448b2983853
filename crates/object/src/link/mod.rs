//! The linker: relocatable objects in, one loadable file out, laid out as `ld.lld -shared` does it.
//!
//! Where that linker would refuse a relative reference to a symbol that another code object might replace, this one
//! binds it to the definition at hand. Mergeable strings are joined, not merged. And this one looks at the calls
//! between the objects: see [`calls`].

mod calls;
mod dynamic;
mod layout;
mod merge;
mod relocate;

use crate::Object;
use crate::error::Result;

/// Links `inputs`, each with the name by which messages call it.
pub fn link(mut inputs: Vec<(&str, Object)>) -> Result<Vec<u8>> {
    let sources: Vec<_> = inputs.iter_mut().map(|(name, object)| calls::Source::take(name, object)).collect();
    let (mut object, parts) = merge::merge(inputs)?;
    calls::settle(&mut object, parts, &sources)?;
    merge::add_metadata_note(&mut object);
    let got = relocate::build_got(&mut object);
    let load_time = relocate::take_load_time_relocations(&mut object)?;
    let tables = dynamic::Tables::new(&object, load_time);
    let layout = layout::Layout::new(&mut object, &tables)?;
    relocate::apply(&mut object, &got)?;
    Ok(layout.write(&object, &tables))
}

impl Object {
    /// Links this object alone into a loadable file.
    pub fn link(self) -> Result<Vec<u8>> {
        link(vec![("the object", self)])
    }
}
