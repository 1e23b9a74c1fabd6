//! CEL expressions, and the questions that they ask of the cluster.
//!
//! The cluster functions take only literals. So everything that an expression can ever read is
//! known before it runs, which the search needs in order to tell which steps conflict.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};
use cel::{Context, Env, ExecutionError, IdedExpr, extensions};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{ObjectRef, did_you_mean};

const MAX_BYTES: usize = 4096;
const MAX_DEPTH: u16 = 32;
const FUNCTIONS: [&str; 6] = ["present", "terminating", "object", "list", "mapped", "can"];
const IT: &str = "it";

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    // These fail only on a clash with a name declared before, and nothing was.
    let _ = env.add_extension(extensions::strings);
    let _ = env.add_extension(extensions::lists);
    Arc::new(env)
});

/// One call of a cluster function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CelFunction {
    /// `present('kind name')`
    Present(ObjectRef),
    /// `terminating('kind name')`: its deletion was asked for and has not finished.
    Terminating(ObjectRef),
    /// `object('kind name')`: the object, or `null`.
    Object(ObjectRef),
    /// `list('kind')`
    List(ObjectRef),
    /// `mapped('who')`: an access entry or aws-auth lets the principal in.
    Mapped(String),
    /// `can('who', 'verb', 'kind name')`
    Can(String, String, ObjectRef),
}

impl CelFunction {
    /// The object or objects asked about.
    pub fn object(&self) -> Option<&ObjectRef> {
        match self {
            Self::Present(o) | Self::Terminating(o) | Self::Object(o) | Self::List(o) | Self::Can(_, _, o) => Some(o),
            Self::Mapped(_) => None,
        }
    }

    fn of_call(call: &CallExpr) -> Result<Self, String> {
        let name = call.func_name.as_str();
        let usage = || {
            format!(
                "`{name}` was given the wrong arguments\nthey are quoted text, as in present('namespace shop'), mapped('admins') or can('admins', 'get', 'pods')"
            )
        };
        let arguments: Vec<String> = (call.args.iter())
            .map(|argument| match &argument.expr {
                Expr::Literal(LiteralValue::String(text)) => Ok(text.inner().to_owned()),
                _ => Err(usage()),
            })
            .collect::<Result<_, _>>()?;
        let object = |text: &String| ObjectRef::try_from(text.clone());
        let one = |text: &String| match object(text)? {
            found @ ObjectRef { name: Some(_), .. } => Ok(found),
            _ => {
                Err(format!("`{name}` takes one object, and `{text}` has no name\nadd the name, or use list('{text}')"))
            }
        };
        match (name, &arguments[..]) {
            ("present", [text]) => one(text).map(Self::Present),
            ("terminating", [text]) => one(text).map(Self::Terminating),
            ("object", [text]) => one(text).map(Self::Object),
            ("list", [text]) => match object(text)? {
                all @ ObjectRef { name: None, .. } => Ok(Self::List(all)),
                _ => Err(format!(
                    "`list` takes a kind, and `{text}` names one object\nwrite list('KIND') or list('KIND NAMESPACE/*')"
                )),
            },
            ("mapped", [who]) => Ok(Self::Mapped(who.clone())),
            ("can", [who, verb, text]) => Ok(Self::Can(who.clone(), verb.clone(), object(text)?)),
            _ => Err(usage()),
        }
    }
}

/// A CEL expression.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Expression {
    text: String,
    /// Each cluster call is replaced by a variable that holds its answer.
    tree: IdedExpr,
    queries: Vec<CelFunction>,
    uses_it: bool,
}

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err(format!("the expression is over the limit of {MAX_BYTES} bytes\nsplit it into several"));
        }
        crate::stack::with_room(|| Self::compile(text.clone()))
    }
}

impl Expression {
    fn compile(text: String) -> Result<Self, String> {
        let parser = ENV.parser().max_recursion_depth(MAX_DEPTH).enable_optional_syntax(true);
        let mut tree = parser.parse(&text).map_err(|errors| {
            let first = errors.errors.first().map(|e| format!("at column {}: {}", e.pos.1, e.msg));
            format!("bad CEL {}\ncheck the quotes and brackets; an example is present('namespace shop') && mapped('admins')", first.unwrap_or_default())
        })?;
        let mut expression = Self { text, tree: IdedExpr::default(), queries: Vec::new(), uses_it: false };
        expression.bind(&mut tree, &mut Vec::new(), 0)?;
        Ok(Self { tree, ..expression })
    }

    /// As it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Everything that it may ask of the cluster.
    pub fn queries(&self) -> &[CelFunction] {
        &self.queries
    }

    pub(crate) fn uses_it(&self) -> bool {
        self.uses_it
    }

    /// Its value, given an answer for each of its queries and the object that a script last read.
    pub fn value(&self, answers: &[Value], it: &Value) -> Result<Value, String> {
        let mut context = Context::with_env(ENV.clone());
        context.add_variable_from_value(IT, to_cel(it));
        for (index, answer) in answers.iter().enumerate() {
            context.add_variable_from_value(answer_name(index), to_cel(answer));
        }
        let cannot = |cause: String| format!("cannot evaluate `{}`: {cause}", self.text.trim());
        let value = context.resolve(&self.tree).map_err(|cause| cannot(cause.to_string()))?;
        from_cel(&value).ok_or_else(|| cannot("its value is not JSON".to_owned()))
    }

    /// Whether it holds. A value that is not a boolean is an error, never true.
    pub fn holds(&self, answers: &[Value], it: &Value) -> Result<bool, String> {
        (self.value(answers, it)?.as_bool())
            .ok_or_else(|| format!("`{}` gives neither true nor false", self.text.trim()))
    }

    /// Replaces cluster calls by variables, and refuses names that mean nothing.
    fn bind(&mut self, node: &mut IdedExpr, scope: &mut Vec<String>, depth: u16) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("the expression is over the limit of {MAX_DEPTH} levels\nsplit it into several"));
        }
        match &mut node.expr {
            Expr::Call(call) if call.target.is_none() && FUNCTIONS.contains(&call.func_name.as_str()) => {
                self.queries.push(CelFunction::of_call(call)?);
                node.expr = Expr::Ident(answer_name(self.queries.len() - 1));
            }
            Expr::Call(call) => {
                if is_undeclared(&with_null_operands(call)) {
                    let name = &call.func_name;
                    let common = ["size", "contains", "matches", "startsWith", "endsWith", "has", "all", "exists"];
                    let help = did_you_mean(name, FUNCTIONS.into_iter().chain(common));
                    return Err(format!("bad CEL: there is no function `{name}` that takes these arguments\n{help}"));
                }
                for operand in call.target.as_deref_mut().into_iter().chain(&mut call.args) {
                    self.bind(operand, scope, depth + 1)?;
                }
            }
            Expr::Ident(name) if scope.contains(name) => {}
            Expr::Ident(name) if name == IT => self.uses_it = true,
            Expr::Ident(name) => {
                if is_undeclared(&Expr::Ident(name.clone())) {
                    return Err(format!(
                        "bad CEL: unknown name `{name}`\nquote text as '{name}', and write a parameter as ${{{name}}}"
                    ));
                }
            }
            Expr::Comprehension(each) => {
                self.bind(&mut each.iter_range, scope, depth + 1)?;
                let outer = scope.len();
                scope.extend([each.iter_var.clone(), each.accu_var.clone()].into_iter().chain(each.iter_var2.clone()));
                for part in [&mut each.accu_init, &mut each.loop_cond, &mut each.loop_step, &mut each.result] {
                    self.bind(part, scope, depth + 1)?;
                }
                scope.truncate(outer);
            }
            Expr::List(list) => list.elements.iter_mut().try_for_each(|item| self.bind(item, scope, depth + 1))?,
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.bind(&mut entry.key, scope, depth + 1)?;
                        self.bind(&mut entry.value, scope, depth + 1)?;
                    }
                }
            }
            Expr::Select(select) => self.bind(&mut select.operand, scope, depth + 1)?,
            Expr::Struct(_) => return Err("bad CEL: there are no message types\nwrite a map, like {'a': 1}".to_owned()),
            Expr::Literal(_) | Expr::Unspecified => {}
        }
        Ok(())
    }
}

/// No identifier that a user can write looks like this.
fn answer_name(index: usize) -> String {
    format!("@answer{index}")
}

fn with_null_operands(call: &CallExpr) -> Expr {
    let null = || IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Null) };
    Expr::Call(CallExpr {
        func_name: call.func_name.clone(),
        target: call.target.as_ref().map(|_| Box::new(null())),
        args: call.args.iter().map(|_| null()).collect(),
    })
}

/// The interpreter has no type checker, but it tells an unknown name from a wrong operand.
fn is_undeclared(expr: &Expr) -> bool {
    let probe = IdedExpr { id: 0, expr: expr.clone() };
    matches!(Context::with_env(ENV.clone()).resolve(&probe), Err(ExecutionError::UndeclaredReference(_)))
}

/// By hand, because the crate's own conversion makes integers unsigned, and then `replicas + 1` fails.
fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => cel::Value::Bool(*flag),
        Value::Number(number) => {
            number.as_i64().map_or(cel::Value::Float(number.as_f64().unwrap_or(f64::NAN)), cel::Value::Int)
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Value::Object(entries) => entries.iter().map(|(k, v)| (k.clone(), to_cel(v))).collect::<HashMap<_, _>>().into(),
    }
}

fn from_cel(value: &cel::Value) -> Option<Value> {
    Some(match value {
        cel::Value::Null => Value::Null,
        cel::Value::Bool(flag) => (*flag).into(),
        cel::Value::Int(number) => (*number).into(),
        cel::Value::UInt(number) => (*number).into(),
        cel::Value::Float(number) => (*number).into(),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::List(items) => items.iter().map(from_cel).collect::<Option<_>>()?,
        cel::Value::Map(map) => {
            let mut entries: serde_json::Map<_, _> =
                map.map.iter().map(|(key, value)| Some((key.to_string(), from_cel(value)?))).collect::<Option<_>>()?;
            entries.sort_keys();
            entries.into()
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn compile(text: &str) -> Result<Expression, String> {
        Expression::try_from(text.to_owned())
    }

    #[test]
    fn queries_behind_a_short_circuit_or_in_a_loop_are_known() {
        let expression = compile("true || [1].all(x, present('key root') && x > 0) || mapped('admins')").unwrap();
        assert_eq!(expression.queries().len(), 2);
    }

    #[test]
    fn integers_from_objects_do_arithmetic() {
        let expression = compile("object('deployment a/b').spec.replicas + 1 == 4").unwrap();
        assert_eq!(expression.holds(&[json!({"spec": {"replicas": 3}})], &Value::Null), Ok(true));
    }

    #[test]
    fn optional_fields_and_string_functions_work() {
        let expression = compile("it.?data.?a.orValue('X,Y').lowerAscii().split(',').size() == 2").unwrap();
        assert_eq!(expression.holds(&[], &json!({})), Ok(true));
    }

    #[test]
    fn what_cannot_be_evaluated_is_an_error() {
        for text in ["object('key root').spec.x == 1", "!(object('key root').spec.x == 1)", "'yes'", "1"] {
            assert!(compile(text).unwrap().holds(&[Value::Null], &Value::Null).is_err(), "{text}");
        }
    }

    #[test]
    fn unknown_names_and_deep_nesting_are_refused() {
        let deep = format!("{}1{}", "(".repeat(1000), ")".repeat(1000));
        let long = vec!["1"; 2000].join("+");
        for text in [
            "presnt('key root')",
            "admins",
            "'a'.contians('b')",
            "present(it.name)",
            "present('key')",
            "1 +",
            &deep,
            &long,
        ] {
            assert!(compile(text).is_err(), "{text}");
        }
    }
}
