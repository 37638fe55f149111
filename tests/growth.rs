//! The shapes of the growth benchmark, at a size that is quick with every pass verified.

#[path = "../benches/common/shapes.rs"]
mod shapes;

use crate::sandbox::Sandbox;

#[test]
fn every_shape_is_optimized_without_a_fault() {
    let sandbox = Sandbox::with(&[]);
    for shape in shapes::SHAPES {
        let (file, mut text) = (format!("{}.ll", shape.name), Vec::new());
        (shape.write)(&mut text, shape.size / 100).unwrap();
        sandbox.write(&file, text);
        assert_eq!(sandbox.eqopt(&format!("{file} --disable-output")).exits(0).stderr, "", "{file}");
    }
}
