//! What the `target triple` tells: the layout of a module that states none, and the target's limits.

const BIG_ENDIAN: &str = "aarch64_be bpfeb lanai m68k mips mips64 powerpc powerpc64 ppc ppc32 ppc64 s390x sparc sparc64 sparcv9 systemz";

/// For a module without a triple, the defaults of a hosted 64-bit system.
#[derive(Clone, Debug)]
pub struct Target {
    /// The first word of the triple.
    pub arch: String,
    /// The width of C's `int`.
    pub int_width: u32,
    /// Whether functions with the names of C's library are those functions.
    pub has_library: bool,
    pub is_windows: bool,
    /// How many 64-bit integers and pointers a function can take, if it can take nothing else.
    pub argument_registers: Option<u64>,
}

impl Default for Target {
    fn default() -> Target {
        Target::new("")
    }
}

impl Target {
    pub fn new(triple: &str) -> Target {
        let arch = triple.split('-').next().unwrap_or_default();
        let is_bare =
            ["bpf", "amdgcn", "r600", "nvptx", "spir", "dxil"].iter().any(|it| arch.starts_with(it));
        Target {
            arch: arch.into(),
            int_width: if matches!(arch, "avr" | "msp430") { 16 } else { 32 },
            has_library: !is_bare,
            is_windows: ["windows", "win32", "mingw"].iter().any(|system| triple.contains(system)),
            argument_registers: arch.starts_with("bpf").then_some(5),
        }
    }

    /// The data layout that LLVM 22 takes for a triple, as far as it bears on sizes, alignments and
    /// address spaces. There is none for a triple that is not known here, or on which its tools disagree.
    pub fn layout(triple: &str) -> Option<String> {
        let (arch, system) = triple.split_once('-').unwrap_or((triple, ""));
        let has = |words: &str| words.split(' ').any(|word| system.contains(word));
        let is_apple = has("darwin macos ios tvos watchos xros driverkit");
        let is_big = BIG_ENDIAN.split(' ').any(|big| big == arch) || is_arm(arch) && arch.contains("eb");
        let sizes = match arch {
            "" | "unknown" => "",
            // The environment chooses another convention, which only some tools heed.
            _ if has("ilp32 abin32 iamcu nacl lv2 mingw cygwin cygnus uefi") && arch != "x86_64" => {
                return None;
            }
            "x86_64" | "x86_64h" | "amd64" if has("x32") => "p:32:32-i64:64-i128:128-f80:128-n8:16:32:64",
            "x86_64" | "x86_64h" | "amd64" => "i64:64-i128:128-f80:128-n8:16:32:64",
            "i386" | "i486" | "i586" | "i686" if has("windows win32") => match system.split('-').nth(1) {
                Some("windows") if has("gnu") && !has("elf") => "p:32:32-i64:64-i128:128-f80:32-n8:16:32",
                Some("windows" | "win32") if !has("gnu itanium elf macho") => {
                    "p:32:32-i64:64-i128:128-f80:128-n8:16:32"
                }
                _ => return None,
            },
            "i386" | "i486" | "i586" | "i686" if is_apple => "p:32:32-i128:128-f64:32-f80:128-n8:16:32",
            "i386" | "i486" | "i586" | "i686" => "p:32:32-i128:128-f64:32-f80:32-n8:16:32",
            "arm64_32" | "aarch64_32" if is_apple => "p:32:32-i64:64-i128:128-n32:64",
            "aarch64" | "aarch64_be" | "arm64" | "arm64e" | "arm64ec" | "riscv64" | "loongarch64" | "bpf"
            | "bpfel" | "bpfeb" | "mips64" | "mips64el" | "sparcv9" | "sparc64" => "i64:64-i128:128-n32:64",
            "armv7" | "armv7s" | "thumbv7" | "thumbv7s" if has("ios darwin") && !has("eabi") => {
                "p:32:32-f64:32-v64:32-v128:32-n32"
            }
            _ if is_arm(arch) && !is_apple && !has("macho netbsd") => "p:32:32-i64:64-v128:64-n32",
            "powerpc" | "ppc" | "ppc32" if has("aix") => "p:32:32-i64:64-f64:32-n32",
            "powerpc64" | "ppc64" if has("aix") => "i64:64-i128:128-f64:32-n32:64",
            "powerpc64" | "ppc64" | "powerpc64le" | "ppc64le" => "i64:64-i128:128-n32:64",
            "powerpc" | "ppc" | "ppc32" | "powerpcle" | "riscv32" | "loongarch32" | "mips" | "mipsel"
            | "lanai" | "xtensa" => "p:32:32-i64:64-n32",
            "sparc" | "sparcel" => "p:32:32-i64:64-i128:128-f128:64-n32",
            "s390x" | "systemz" if !has("zos") => "i64:64-f128:64-v128:64-n32:64",
            "wasm32" if has("emscripten") => {
                "p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-f128:64-n32:64-ni:1:10:20"
            }
            "wasm32" => "p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-ni:1:10:20",
            "wasm64" if !has("emscripten") => "p10:8:8-p20:8:8-i64:64-i128:128-n32:64-ni:1:10:20",
            "nvptx" => "p:32:32-i64:64-i128:128-i256:256-n16:32:64",
            "nvptx64" => "p6:32:32-i64:64-i128:128-i256:256-n16:32:64",
            "amdgcn" => {
                "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32\
                 -i64:64-n32:64-A5-G1-ni:7:8:9"
            }
            "r600" => "p:32:32-i64:64-n32:64-A5-G1",
            "spirv32" => "p:32:32-i64:64-n8:16:32:64-G1",
            "spirv64" | "spir64" if !has("amd intel") => "i64:64-n8:16:32:64-G1",
            "hexagon" => "p:32:32-i64:64-n16:32",
            "avr" => "P1-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16",
            "msp430" => "p:16:16-i32:16-i64:16-f32:16-f64:16-n8:16",
            "m68k" => "p:32:16-i32:16-n8:16:32",
            _ => return None,
        };
        let is_x86 = ["x86_64", "x86_64h", "amd64", "i386", "i486", "i586", "i686"].contains(&arch);
        let has_mixed_pointers = is_x86 || arch.starts_with("aarch64") || arch.starts_with("arm64");
        let mixed = if has_mixed_pointers { "p270:32:32-p271:32:32-p272:64:64" } else { "" };
        Some(format!("{}-{sizes}-{mixed}", if is_big { "E" } else { "e" }))
    }
}

/// Whether it is the 32-bit Arm, in any version.
fn is_arm(arch: &str) -> bool {
    let version = arch.strip_prefix("arm").or(arch.strip_prefix("thumb"));
    version.is_some_and(|version| matches!(version.trim_start_matches("eb").as_bytes(), [] | [b'v', ..]))
}
