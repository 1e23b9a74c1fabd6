//! An expression, with the full address in each reference and no name bound by `for`, `each` or `dynamic`.
//!
//! Two that differ only in layout, in comments or in such names are equal.

use std::hash::{DefaultHasher, Hash, Hasher};

use hcl_edit::Decorated;
use hcl_edit::expr::{Expression, ForExpr, ObjectKey, TraversalOperator};
use hcl_edit::template::{Directive, Element, Template};
use serde_json::Value;

use super::WORKSPACE;

/// Whatever walks an expression recurses, and a long chain of operators nests with no bracket.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) enum Expr {
    Literal(Value),
    Template(Vec<Expr>),
    Tuple(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// Such as `module.a.var.name`.
    Reference(String),
    /// An attribute or an index.
    Member(Box<Expr>, Box<Expr>),
    /// Any element of the collection at this address.
    Element(String),
    /// Any key of it.
    Key(String),
    /// A function, an operator, or with no arguments a name such as `path.module`.
    Call(String, Vec<Expr>),
    /// The condition and the two results.
    Conditional(Box<[Expr; 3]>),
    /// Also a splat.
    For {
        collection: String,
        key: Option<Box<Expr>>,
        value: Box<Expr>,
        condition: Option<Box<Expr>>,
    },
}

/// One use of a block or a value.
pub(crate) struct ValueUse<'e> {
    pub(crate) address: &'e str,
    /// The attributes and indexes that follow it.
    pub(crate) members: Vec<&'e Expr>,
    /// Whether it decides between branches.
    pub(crate) chooses: bool,
}

impl Expr {
    pub(crate) fn text(text: &str) -> Self {
        Self::Literal(text.into())
    }

    pub(crate) fn as_text(&self) -> Option<&str> {
        if let Self::Literal(value) = self { value.as_str() } else { None }
    }

    pub(crate) fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }

    /// The value that an object gives to this key.
    pub(crate) fn entry(&self, name: &str) -> Option<&Self> {
        let Self::Object(entries) = self else { return None };
        entries.iter().find(|(key, _)| key.as_text() == Some(name)).map(|(_, value)| value)
    }

    /// Each of its direct parts, with whether that decides between branches.
    fn parts(&self) -> Vec<(&Self, bool)> {
        match self {
            Self::Literal(_) | Self::Reference(_) | Self::Element(_) | Self::Key(_) => Vec::new(),
            Self::Template(parts) | Self::Tuple(parts) => parts.iter().map(|part| (part, false)).collect(),
            Self::Object(entries) => entries.iter().flat_map(|(key, value)| [(key, false), (value, false)]).collect(),
            Self::Member(base, key) => vec![(base, false), (key, true)],
            Self::Call(name, arguments) => {
                let is_a_test = ["==", "!=", "contains", "&&", "||", "!"].contains(&name.as_str());
                arguments.iter().enumerate().map(|(at, it)| (it, is_a_test || name == "lookup" && at == 1)).collect()
            }
            Self::Conditional(parts) => parts.iter().enumerate().map(|(at, part)| (part, at == 0)).collect(),
            Self::For { key, value, condition, .. } => {
                let results = key.iter().chain([value]).map(|part| (&**part, false));
                results.chain(condition.iter().map(|part| (&**part, true))).collect()
            }
        }
    }

    /// Returns the expression and everything in it.
    pub(crate) fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let next = waiting.pop()?;
            waiting.extend(next.parts().into_iter().map(|(part, _)| part));
            Some(next)
        })
    }

    pub(crate) fn uses(&self) -> Vec<ValueUse<'_>> {
        let (mut uses, mut waiting) = (Vec::new(), vec![(self, false)]);
        while let Some((mut next, chooses)) = waiting.pop() {
            let mut members = Vec::new();
            while let Self::Member(base, key) = next {
                members.insert(0, &**key);
                waiting.push((key, true));
                next = base;
            }
            match next {
                Self::Reference(address) => uses.push(ValueUse { address, members, chooses }),
                Self::Element(address) | Self::Key(address) | Self::For { collection: address, .. } => {
                    uses.push(ValueUse { address, members: Vec::new(), chooses });
                }
                _ => {}
            }
            waiting.extend(next.parts().into_iter().map(|(part, decides)| (part, chooses || decides)));
        }
        uses
    }
}

/// What a name stands for, by the address of a collection.
#[derive(Clone)]
pub(crate) enum Binding {
    /// An object with `key` and `value`.
    Pair(String),
    Element(String),
    Key(String),
}

/// Turns the parser's expressions into ours, for one module.
#[derive(Default)]
pub(crate) struct Lowering {
    /// Such as `module.a.`.
    pub(crate) prefix: String,
    pub(crate) bindings: Vec<(String, Binding)>,
    /// Each collection that is iterated, under an address made from its content.
    pub(crate) collections: Vec<(String, Expr)>,
    depth: usize,
}

impl Lowering {
    pub(crate) fn within(prefix: &str) -> Self {
        Self { prefix: prefix.to_owned(), ..Self::default() }
    }

    /// Gives a collection an address, so that its elements can refer to it.
    pub(crate) fn collection(&mut self, collection: Expr) -> String {
        let address = format!("#{:016x}", collection.digest());
        self.collections.push((address.clone(), collection));
        address
    }

    pub(crate) fn lower(&mut self, expression: &Expression) -> Expr {
        if self.depth >= MAX_DEPTH {
            return self.flattened(expression);
        }
        self.depth += 1;
        let lowered = self.lower_within_limit(expression);
        self.depth -= 1;
        lowered
    }

    /// Keeps only the text and the references of an expression that is too deep to walk.
    fn flattened(&mut self, expression: &Expression) -> Expr {
        struct References<'l>(&'l mut Lowering, Vec<Expr>);
        impl hcl_edit::visit::Visit for References<'_> {
            fn visit_traversal(&mut self, traversal: &hcl_edit::expr::Traversal) {
                if let Expression::Variable(name) = &traversal.expr {
                    self.1.push(self.0.start_of(name, &traversal.operators).0);
                }
                hcl_edit::visit::visit_traversal(self, traversal);
            }
        }
        let mut references = References(self, vec![Expr::text(&expression.to_string())]);
        hcl_edit::visit::Visit::visit_expr(&mut references, expression);
        Expr::Call(String::new(), references.1)
    }

    fn lower_within_limit(&mut self, expression: &Expression) -> Expr {
        match expression {
            Expression::Null(_) => Expr::Literal(Value::Null),
            Expression::Bool(truth) => Expr::Literal((*truth.value()).into()),
            Expression::Number(number) => {
                Expr::Literal(number.value().as_i64().map_or(number.value().as_f64().into(), Value::from))
            }
            Expression::String(text) => Expr::text(text.value()),
            Expression::Array(items) => Expr::Tuple(items.iter().map(|item| self.lower(item)).collect()),
            Expression::Object(object) => {
                let entry = |(key, value): (&ObjectKey, &hcl_edit::expr::ObjectValue)| {
                    let key = match key {
                        ObjectKey::Ident(name) => Expr::text(name),
                        ObjectKey::Expression(key) => self.lower(key),
                    };
                    (key, self.lower(value.expr()))
                };
                Expr::Object(object.iter().map(entry).collect())
            }
            Expression::StringTemplate(template) => self.template(template),
            Expression::HeredocTemplate(heredoc) => self.template(&heredoc.template),
            Expression::Parenthesis(inner) => self.lower(inner.inner()),
            Expression::Variable(name) => self.start_of(name, &[]).0,
            Expression::Conditional(it) => {
                Expr::Conditional(Box::new([&it.cond_expr, &it.true_expr, &it.false_expr].map(|it| self.lower(it))))
            }
            Expression::FuncCall(call) => {
                let name = call.name.namespace.iter().chain([&call.name.name]).map(|part| part.as_str());
                let mut arguments: Vec<Expr> = call.args.iter().map(|it| self.lower(it)).collect();
                // In `f(list...)`, the arguments are the list's elements and not the list.
                if let Some(list) = arguments.pop_if(|_| call.args.expand_final()) {
                    arguments.push(Expr::Call("...".to_owned(), vec![list]));
                }
                Expr::Call(name.collect::<Vec<_>>().join("::"), arguments)
            }
            Expression::Traversal(traversal) => {
                let (start, taken) = match &traversal.expr {
                    Expression::Variable(name) => self.start_of(name, &traversal.operators),
                    other => (self.lower(other), 0),
                };
                self.members(start, &traversal.operators[taken..])
            }
            Expression::UnaryOp(it) => Expr::Call(it.operator.as_str().to_owned(), vec![self.lower(&it.expr)]),
            Expression::BinaryOp(it) => {
                Expr::Call(it.operator.as_str().to_owned(), vec![self.lower(&it.lhs_expr), self.lower(&it.rhs_expr)])
            }
            Expression::ForExpr(it) => self.for_expression(it),
        }
    }

    /// What a name and the attributes after it refer to, and how many of those that takes.
    fn start_of(&self, name: &str, operators: &[Decorated<TraversalOperator>]) -> (Expr, usize) {
        let attribute = |at: usize| match operators.get(at).map(Decorated::value) {
            Some(TraversalOperator::GetAttr(name)) => Some(name.as_str()),
            Some(TraversalOperator::Index(key)) => key.as_str(),
            _ => None,
        };
        let (binding, prefix) = (self.bindings.iter().rev().find(|(bound, _)| bound == name), &self.prefix);
        match (binding.map(|(_, binding)| binding.clone()), name, attribute(0), attribute(1)) {
            (Some(Binding::Pair(of)), _, Some("key"), _) => (Expr::Key(of), 1),
            (Some(Binding::Pair(of)), _, Some(_), _) => (Expr::Element(of), 1),
            (Some(Binding::Pair(of) | Binding::Element(of)), ..) => (Expr::Element(of), 0),
            (Some(Binding::Key(of)), ..) => (Expr::Key(of), 0),
            (None, "terraform", Some("workspace"), _) => (Expr::Reference(WORKSPACE.to_owned()), 1),
            (None, "path" | "count" | "terraform" | "self", Some(part), _) => {
                (Expr::Call(format!("{name}.{part}"), Vec::new()), 1)
            }
            (None, "data" | "ephemeral" | "action", Some(kind), Some(label)) => {
                (Expr::Reference(format!("{prefix}{name}.{kind}.{label}")), 2)
            }
            (None, _, Some(label), _) => (Expr::Reference(format!("{prefix}{name}.{label}")), 1),
            (None, _, None, _) => (Expr::Call(name.to_owned(), Vec::new()), 0),
        }
    }

    fn members(&mut self, mut base: Expr, operators: &[Decorated<TraversalOperator>]) -> Expr {
        for (at, operator) in operators.iter().enumerate().take(MAX_DEPTH.saturating_sub(self.depth)) {
            let key = match operator.value() {
                TraversalOperator::GetAttr(name) => Expr::text(name),
                TraversalOperator::Index(key) => self.lower(key),
                TraversalOperator::LegacyIndex(index) => Expr::Literal((*index.value()).into()),
                splat => {
                    // After the older `.*`, an index is one into the whole result.
                    let is_full = matches!(splat, TraversalOperator::FullSplat(_));
                    let rest = &operators[at + 1..];
                    let own =
                        rest.iter().take_while(|it| is_full || !matches!(it.value(), TraversalOperator::Index(_)));
                    let (own, after) = rest.split_at(own.count());
                    let collection = self.collection(base);
                    self.depth += 1;
                    let value = Box::new(self.members(Expr::Element(collection.clone()), own));
                    let whole = self.members(Expr::For { collection, key: None, value, condition: None }, after);
                    self.depth -= 1;
                    return whole;
                }
            };
            base = Expr::Member(Box::new(base), Box::new(key));
        }
        base
    }

    /// Binds the names of a `for`, and returns the address of its collection.
    fn bind(&mut self, key: Option<&str>, value: &str, collection: &Expression) -> String {
        let lowered = self.lower(collection);
        let address = self.collection(lowered);
        self.bindings.extend(key.map(|key| (key.to_owned(), Binding::Key(address.clone()))));
        self.bindings.push((value.to_owned(), Binding::Element(address.clone())));
        address
    }

    fn for_expression(&mut self, ForExpr { intro, key_expr, value_expr, cond, .. }: &ForExpr) -> Expr {
        let outer = self.bindings.len();
        let collection =
            self.bind(intro.key_var.as_ref().map(|it| it.as_str()), &intro.value_var, &intro.collection_expr);
        let key = key_expr.as_ref().map(|key| Box::new(self.lower(key)));
        let value = Box::new(self.lower(value_expr));
        let condition = cond.as_ref().map(|it| Box::new(self.lower(&it.expr)));
        self.bindings.truncate(outer);
        Expr::For { collection, key, value, condition }
    }

    fn template(&mut self, template: &Template) -> Expr {
        let mut parts: Vec<Expr> = template.iter().map(|element| self.element(element)).collect();
        match parts.len() {
            0 => Expr::text(""),
            1 => parts.remove(0),
            _ => Expr::Template(parts),
        }
    }

    fn element(&mut self, element: &Element) -> Expr {
        let directive = match element {
            Element::Literal(text) => return Expr::text(text.value()),
            Element::Interpolation(it) => return self.lower(&it.expr),
            Element::Directive(_) if self.depth >= MAX_DEPTH => return Expr::text(""),
            Element::Directive(directive) => &**directive,
        };
        self.depth += 1;
        let lowered = match directive {
            Directive::If(it) => {
                let otherwise = it.else_expr.as_ref().map_or(Expr::text(""), |it| self.template(&it.template));
                let (condition, then) = (self.lower(&it.if_expr.cond_expr), self.template(&it.if_expr.template));
                Expr::Conditional(Box::new([condition, then, otherwise]))
            }
            Directive::For(it) => {
                let (outer, it) = (self.bindings.len(), &it.for_expr);
                let collection =
                    self.bind(it.key_var.as_ref().map(|it| it.as_str()), &it.value_var, &it.collection_expr);
                let value = Box::new(self.template(&it.template));
                self.bindings.truncate(outer);
                Expr::Call(
                    "join".to_owned(),
                    vec![Expr::text(""), Expr::For { collection, key: None, value, condition: None }],
                )
            }
        };
        self.depth -= 1;
        lowered
    }
}

/// The names in a bare reference such as `aws.east` or `module.a[0].b.c`, with no index. It may be in quotes.
pub(crate) fn dotted(expression: &Expression) -> String {
    match expression {
        Expression::String(text) => text.value().clone(),
        Expression::Variable(name) => name.as_str().to_owned(),
        Expression::Traversal(traversal) => {
            let mut text = dotted(&traversal.expr);
            for operator in &traversal.operators {
                if let TraversalOperator::GetAttr(name) = operator.value() {
                    text = format!("{text}.{}", name.as_str());
                }
            }
            text
        }
        _ => String::new(),
    }
}
