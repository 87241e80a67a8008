"""The languages that are read by syntax, as the names their grammars give to nodes."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Language:
    grammar: str
    comments: tuple[str, ...] = ("comment",)
    functions: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()
    binders: tuple[str, ...] = ()
    """Where local names are introduced: a kind of node, or `kind.field`."""
    members: tuple[str, ...] = ()
    """Where an identifier is a member or a key, though a local may be spelt the same."""


def _kinds(text: str) -> tuple[str, ...]:
    return tuple(text.split())


UNPARSED = Language("")
PYTHON = Language(
    "python",
    functions=("function_definition", "lambda"),
    classes=("class_definition",),
    calls=("call",),
    binders=_kinds(
        "parameters lambda_parameters assignment.left for_statement.left for_in_clause.left as_pattern_target "
        "named_expression.name"
    ),
    members=("attribute.attribute", "keyword_argument.name"),
)
JAVASCRIPT = Language(
    "javascript",
    functions=_kinds(
        "function_declaration generator_function_declaration method_definition function_expression arrow_function"
    ),
    classes=("class_declaration", "class"),
    calls=("call_expression", "new_expression"),
    binders=_kinds(
        "formal_parameters arrow_function.parameter variable_declarator.name for_in_statement.left "
        "catch_clause.parameter"
    ),
)
TYPESCRIPT = replace(JAVASCRIPT, grammar="typescript", classes=(*JAVASCRIPT.classes, "abstract_class_declaration"))
TSX = replace(TYPESCRIPT, grammar="tsx")
GO = Language(
    "go",
    functions=("function_declaration", "method_declaration", "func_literal"),
    classes=("type_spec",),
    calls=("call_expression",),
    binders=_kinds(
        "parameter_declaration.name variadic_parameter_declaration.name short_var_declaration.left var_spec.name "
        "const_spec.name range_clause.left"
    ),
    members=("keyed_element.key",),
)
RUST = Language(
    "rust",
    comments=("line_comment", "block_comment"),
    functions=("function_item", "closure_expression"),
    classes=("impl_item", "trait_item", "struct_item", "enum_item"),
    calls=("call_expression", "macro_invocation"),
    binders=_kinds(
        "parameter.pattern closure_parameters let_declaration.pattern let_condition.pattern for_expression.pattern"
    ),
    members=("scoped_identifier.name", "macro_invocation.macro"),
)
JAVA = Language(
    "java",
    comments=("line_comment", "block_comment"),
    functions=("method_declaration", "constructor_declaration", "lambda_expression"),
    classes=("class_declaration", "interface_declaration", "enum_declaration", "record_declaration"),
    calls=("method_invocation",),
    binders=_kinds(
        "formal_parameter.name catch_formal_parameter.name variable_declarator.name enhanced_for_statement.name "
        "lambda_expression.parameters resource.name"
    ),
    members=("field_access.field", "method_invocation.name"),
)
RUBY = Language(
    "ruby",
    functions=("method", "singleton_method", "do_block", "block"),
    classes=("class", "module"),
    calls=("call",),
    binders=_kinds("method_parameters block_parameters assignment.left for.pattern exception_variable"),
    members=("call.method",),
)
PHP = Language(
    "php",
    functions=("function_definition", "method_declaration", "anonymous_function", "arrow_function"),
    classes=("class_declaration", "interface_declaration", "trait_declaration", "enum_declaration"),
    calls=("function_call_expression", "member_call_expression", "scoped_call_expression"),
    binders=_kinds("simple_parameter.name assignment_expression.left foreach_statement catch_clause.name"),
    members=("scoped_property_access_expression.name",),
)

BY_SUFFIX = {
    suffix: language
    for language, suffixes in (
        (PYTHON, ".py .pyi"),
        (JAVASCRIPT, ".js .jsx .mjs .cjs"),
        (TYPESCRIPT, ".ts .mts .cts"),
        (TSX, ".tsx"),
        (GO, ".go"),
        (RUST, ".rs"),
        (JAVA, ".java"),
        (RUBY, ".rb .rake"),
        (PHP, ".php"),
    )
    for suffix in suffixes.split()
}
SCRIPTS = (JAVASCRIPT, TYPESCRIPT, TSX)
