/* The fate of every linkage, attribute and module flag, and the reason. docs/ir.md repeats this
 * table, and a test compares the two.
 *
 * An honoured word that sets nothing here has a role of its own in words.c. As in LLVM, a quoted
 * name that is not known means nothing. */
#include "frontend/attributes.h"

// clang-format off
const AttributeRule attribute_rules[] = {
    {ON_GLOBAL, FATE_HONOURED,
     "private internal available_externally linkonce linkonce_odr weak weak_odr common appending "
     "extern_weak external default hidden protected dso_local thread_local section comdat align",
     "they bind and place the symbol", 0},
    {ON_GLOBAL, FATE_DROPPED,
     "dso_preemptable local_unnamed_addr prefalign partition no_sanitize_address "
     "no_sanitize_hwaddress sanitize_address_dyninit",
     "the program does the same without them", 0},
    {ON_GLOBAL, FATE_NO_CODE,
     "code_model \"bss-section\" \"data-section\" \"relro-section\" \"rodata-section\" "
     "\"implicit-section-name\"",
     "slpc places data only by 'section'", 0},
    {ON_GLOBAL, FATE_REFUSED, "dllexport dllimport externally_initialized",
     "slpc makes ordinary ELF objects", 0},

    {ON_PARAMETER, FATE_HONOURED, "zeroext signext byval sret elementtype",
     "they say how a value is passed", 0},
    {ON_PARAMETER, FATE_HONOURED, "noalias noundef dereferenceable", "the optimizer uses them", 0},
    {ON_PARAMETER, FATE_DROPPED,
     "allocalign allocptr captures dead_on_return dead_on_unwind dereferenceable_or_null immarg "
     "initializes nocapture noext nofpclass nonnull range returned writable writeonly",
     "they are promises that only 'slpc check' reads", 0},
    {ON_PARAMETER, FATE_REFUSED,
     "alignstack byref inalloca inreg nest preallocated swiftasync swifterror swiftself",
     "slpc has only the System V convention", 0},

    {ON_FUNCTION, FATE_DROPPED, "ccc fastcc x86_64_sysvcc", "they are the System V convention", 0},
    {ON_FUNCTION, FATE_REFUSED,
     "anyregcc cfguard_checkcc coldcc cxx_fast_tlscc ghccc intel_ocl_bicc preserve_allcc "
     "preserve_mostcc preserve_nonecc spir_func spir_kernel swiftcc swifttailcc tailcc win64cc "
     "x86_fastcallcc x86_intrcc x86_regcallcc x86_stdcallcc x86_thiscallcc x86_vectorcallcc "
     "\"no_callee_saved_registers\" \"no_caller_saved_registers\"",
     "slpc has only the System V convention", 0},
    {ON_FUNCTION, FATE_HONOURED, "cold memory noreturn nounwind readnone readonly willreturn",
     "the optimizer uses them", 0},
    {ON_FUNCTION, FATE_HONOURED, "noredzone returns_twice \"stackrealign\"", "they shape the frame", 0},
    {ON_FUNCTION, FATE_HONOURED, "ssp", "a frame with a buffer gets a guard", ATTR_GUARDS_BUFFERS},
    {ON_FUNCTION, FATE_HONOURED, "sspstrong", "a frame with any variable gets a guard", ATTR_GUARDS_SLOTS},
    {ON_FUNCTION, FATE_HONOURED, "sspreq", "every frame gets a guard", ATTR_GUARDS_ALWAYS},
    {ON_FUNCTION, FATE_HONOURED, "\"probe-stack\"", "inline code touches each new page of the stack",
     ATTR_PROBES_STACK},
    {ON_FUNCTION, FATE_HONOURED, "\"frame-pointer\"", "%rbp links the frames, those of leaves too",
     ATTR_FRAME_POINTER},
    {ON_FUNCTION, FATE_HONOURED, "\"no-jump-tables\"", "a switch becomes compares", ATTR_NO_JUMP_TABLES},
    {ON_FUNCTION, FATE_HONOURED, "nonlazybind", "calls go through the GOT", ATTR_NO_PLT},
    {ON_FUNCTION, FATE_HONOURED, "nocf_check", "an indirect call is marked 'notrack'", ATTR_UNTRACKED},
    {ON_FUNCTION, FATE_HONOURED, "nobuiltin \"no-builtins\" \"no-builtin-*\"",
     "memcmp and bcmp stay calls", ATTR_NO_BUILTIN},
    {ON_FUNCTION, FATE_HONOURED, "\"target-features\"",
     "the code is always x86-64-v3, and a vector that these would pass in another way gets no code", 0},
    {ON_FUNCTION, FATE_PASSED_ON,
     "convergent denormal_fpenv noduplicate noinline nomerge null_pointer_is_valid strictfp uwtable "
     "\"denormal-fp-math\" \"denormal-fp-math-f32\" \"min-legal-vector-width\" \"no-stack-arg-probe\" "
     "\"stack-probe-size\" \"stack-protector-buffer-size\" \"target-cpu\" \"thunk\"",
     "they limit what LLVM may do", 0},
    {ON_FUNCTION, FATE_DROPPED,
     "allockind allocsize argmemonly builtin inaccessiblemem_or_argmemonly inaccessiblememonly "
     "mustprogress nocallback nocreateundeforpoison nodivergencesource nofree norecurse nosync "
     "speculatable vscale_range \"alloc-family\" \"alloc-variant-zeroed\" \"modular-format\" "
     "\"no-infs-fp-math\" \"no-nans-fp-math\" \"no-signed-zeros-fp-math\" \"unsafe-fp-math\" "
     "\"vector-function-abi-variant\"",
     "they are promises that the optimizer has no use for", 0},
    {ON_FUNCTION, FATE_DROPPED,
     "alwaysinline flatten hot inlinehint jumptable minsize noipa nooutline noprofile optdebug "
     "optforfuzzing optnone optsize skipprofile \"indirect-tls-seg-refs\" \"no-inline-line-tables\" "
     "\"nooutline\" \"tune-cpu\" \"warn-stack-size\"",
     "they steer passes that slpc does not have", 0},
    {ON_FUNCTION, FATE_DROPPED,
     "disable_sanitizer_instrumentation nosanitize_bounds nosanitize_coverage sanitize_address "
     "sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag "
     "sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread "
     "sanitize_type",
     "clang has added the checks already", 0},
    {ON_FUNCTION, FATE_WARNED, "\"zero-call-used-regs\"",
     "slpc does not add this hardening", 0},
    {ON_FUNCTION, FATE_WARNED,
     "\"fentry-call\" \"function-instrument\" \"instrument-function-entry\" "
     "\"instrument-function-entry-inlined\" \"instrument-function-exit\" "
     "\"instrument-function-exit-inlined\" \"patchable-function\" \"patchable-function-entry\" "
     "\"patchable-function-prefix\" \"xray-instruction-threshold\"",
     "slpc adds no hooks to a function", 0},
    {ON_FUNCTION, FATE_WARNED, "\"dontcall-warn\"", "a function with this mark is used", 0},
    {ON_FUNCTION, FATE_NO_CODE, "\"dontcall-error\"", "a function with this mark is used", 0},
    {ON_FUNCTION, FATE_NO_CODE, "noimplicitfloat \"use-soft-float\"",
     "slpc's code uses the vector registers", 0},
    {ON_FUNCTION, FATE_REFUSED,
     "fn_ret_thunk_extern naked safestack shadowcallstack speculative_load_hardening \"split-stack\"",
     "slpc has one kind of frame", 0},

    {IN_FEATURES, FATE_WARNED,
     "+harden-sls-ijmp +harden-sls-ret +lvi-cfi +lvi-load-hardening +retpoline "
     "+retpoline-indirect-branches +retpoline-indirect-calls +seses",
     "slpc does not add this hardening", 0},
    {IN_FEATURES, FATE_NO_CODE, "+soft-float -sse -sse2", "slpc's code uses the vector registers", 0},

    {ON_MODULE, FATE_HONOURED, "\"cf-protection-branch\"", "targets of indirect calls get 'endbr64'",
     MODULE_MARKS_TARGETS},
    {ON_MODULE, FATE_HONOURED, "\"cf-protection-return\"", "the object is marked as fit for a shadow stack",
     MODULE_SHADOW_STACK},
    {ON_MODULE, FATE_HONOURED, "\"RtLibUseGOT\"", "calls go through the GOT", MODULE_NO_PLT},
    {ON_MODULE, FATE_HONOURED, "\"PIE Level\"", "no symbol needs a local alias", MODULE_IS_PROGRAM},
    {ON_MODULE, FATE_PASSED_ON,
     "\"PIC Level\" \"SemanticInterposition\" \"SkipRaxSetup\" \"direct-access-external-data\" "
     "\"frame-pointer\" \"probe-stack\" \"uwtable\" \"wchar_size\"",
     "they are settings for LLVM's back end", 0},
    {ON_MODULE, FATE_DROPPED,
     "\"CG Profile\" \"Debug Info Version\" \"Dwarf Version\" \"EnableSplitLTOUnit\" "
     "\"Large Data Threshold\" \"ProfileSummary\" \"ThinLTO\" \"short_enum\" \"short_wchar\"",
     "they steer passes that slpc does not have", 0},
    {ON_MODULE, FATE_WARNED,
     "\"Cross-DSO CFI\" \"cfguard\" \"ehcontguard\" \"function_return_thunk_extern\" "
     "\"indirect_branch_cs_prefix\" \"kcfi\"",
     "slpc does not add this hardening", 0},
    {ON_MODULE, FATE_NO_CODE, "\"Code Model\"", "slpc has only the small model", 0},
    {ON_MODULE, FATE_NO_CODE,
     "\"override-stack-alignment\" \"stack-protector-guard\" \"stack-protector-guard-offset\" "
     "\"stack-protector-guard-reg\" \"stack-protector-guard-symbol\"",
     "slpc has one kind of frame", 0},
    {ON_MODULE, FATE_NO_CODE, "\"Objective-C Version\" \"Objective-C Garbage Collection\"",
     "slpc makes ordinary ELF objects", 0},
    {0},
};
// clang-format on
