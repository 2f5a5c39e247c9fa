//! Where a template is deployed, the ids of resources, and the functions that tell of both.

use std::sync::LazyLock;

use serde_json::Value as Json;

use super::{
    evaluator::{Bound, Evaluator, Frame},
    functions::{as_text, wrong_count},
    stop::{Result, invalid},
    symbol::{self, Shape},
    value::Value,
};
use crate::{plan::GROUP_TYPE, text::json::member_at};

const MANAGEMENT_GROUPS: &str = "/providers/Microsoft.Management/managementGroups";

/// This is what `environment()` gives in the public cloud, by Microsoft's reference of the function.
static PUBLIC_CLOUD: LazyLock<Json> =
    LazyLock::new(|| serde_json::from_str(include_str!("environment.json")).expect("the file is valid JSON"));

/// The names may have symbols in them.
#[derive(Debug, Clone)]
pub enum Scope {
    Group { subscription: String, group: String },
    Subscription(String),
    ManagementGroup(String),
    Tenant,
}

impl Scope {
    pub fn from_id(id: &str) -> Result<Self> {
        let segments: Vec<&str> = id.split('/').filter(|segment| !segment.is_empty()).collect();
        let is = |segment: &str, label: &str| segment.eq_ignore_ascii_case(label);
        match segments.as_slice() {
            [] => Ok(Self::Tenant),
            [label, subscription] if is(label, "subscriptions") => Ok(Self::Subscription(subscription.to_string())),
            [label, subscription, _, group] if is(label, "subscriptions") => {
                Ok(Self::Group { subscription: subscription.to_string(), group: group.to_string() })
            }
            [.., label, group] if is(label, "managementGroups") => Ok(Self::ManagementGroup(group.to_string())),
            [unknown] if symbol::is_in(unknown) => Ok(Self::ManagementGroup(unknown.to_string())),
            _ => invalid("a module's `scope` is neither a management group nor the tenant"),
        }
    }

    pub fn id(&self) -> String {
        match self {
            Self::Group { subscription, group } => format!("/subscriptions/{subscription}/resourceGroups/{group}"),
            Self::Subscription(subscription) => format!("/subscriptions/{subscription}"),
            Self::ManagementGroup(group) => format!("{MANAGEMENT_GROUPS}/{group}"),
            Self::Tenant => String::new(),
        }
    }

    pub fn subscription(&self) -> Result<&str> {
        match self {
            Self::Group { subscription, .. } | Self::Subscription(subscription) => Ok(subscription),
            _ => invalid("a subscription is needed, and the template is deployed outside any"),
        }
    }

    /// Returns the scope that a declaration's `subscriptionId` and `resourceGroup` lead to from this one.
    pub fn moved_to(&self, subscription: Option<&str>, group: Option<&str>) -> Result<Self> {
        match (subscription.filter(|it| !it.is_empty()), group.filter(|it| !it.is_empty())) {
            (None, None) => Ok(self.clone()),
            (Some(subscription), None) => Ok(Self::Subscription(subscription.to_owned())),
            (Some(subscription), Some(group)) => {
                Ok(Self::Group { subscription: subscription.into(), group: group.into() })
            }
            (None, Some(group)) => Ok(Self::Group { subscription: self.subscription()?.into(), group: group.into() }),
        }
    }
}

/// `root` is the id of the scope, or of the resource that this one extends. `name` has its parents' names before it.
pub fn resource_id(root: &str, resource_type: &str, name: &str) -> Result<String> {
    let Some((namespace, types)) = resource_type.trim_matches('/').split_once('/') else {
        return invalid("a resource's type has no namespace");
    };
    let types: Vec<&str> = types.split('/').collect();
    let mut names: Vec<String> = name.trim_matches('/').split('/').map(str::to_owned).collect();
    if names.len() < types.len() && !symbol::shows_all_slashes(name) {
        names =
            (0..types.len()).map(|index| symbol::new(Shape::Name, &format!("segment {index} {name}"), "")).collect();
    }
    if names.len() != types.len() || names.iter().any(String::is_empty) {
        return invalid(format!("a name doesn't have one part for each level of the type `{resource_type}`"));
    }

    let mut id = format!("{root}/providers/{namespace}");
    for (own_type, own_name) in types.iter().zip(names) {
        id += &format!("/{own_type}/{own_name}");
    }
    Ok(id)
}

/// The arguments of `resourceId` and its relatives are any scopes, then a type, and then names.
struct IdArguments {
    scopes: Vec<String>,
    resource_type: String,
    name: String,
}

impl IdArguments {
    /// At least `scope_count` arguments come before the type.
    fn parse(arguments: &[Value], scope_count: usize) -> Result<Self> {
        let mut scopes: Vec<String> = arguments.iter().map(as_text).collect::<Result<_>>()?;
        let Some(type_position) = (scope_count..scopes.len()).find(|position| scopes[*position].contains('/')) else {
            arguments.iter().try_for_each(|argument| argument.wholly_known().map(drop))?;
            return invalid("a function for a resource's id is given no type");
        };
        let name = scopes.split_off(type_position + 1).join("/");
        let resource_type = scopes.pop().unwrap_or_default();
        Ok(Self { scopes, resource_type, name })
    }

    fn id_in(&self, root: &str) -> Result<Value> {
        Ok(resource_id(root, &self.resource_type, &self.name)?.into())
    }
}

impl Evaluator<'_> {
    /// Returns `None` for a function that is not about the scope or the deployment.
    pub fn call_about_scope(&mut self, name: &str, arguments: &[Value], frame: &Frame) -> Result<Option<Value>> {
        let deployment = &self.deployments[frame.deployment];
        let scope = &deployment.scope;
        let mut value = match name {
            "resourceid" | "subscriptionresourceid" | "managementgroupresourceid" | "tenantresourceid" => {
                id_from_function(name, &IdArguments::parse(arguments, 0)?, scope)?
            }
            "extensionresourceid" => {
                let parsed = IdArguments::parse(arguments, 1)?;
                parsed.id_in(parsed.scopes[0].trim_end_matches('/'))?
            }
            "resourcegroup" => describe_group(scope)?,
            "subscription" => describe_subscription(scope.subscription()?),
            "managementgroup" => describe_management_group(scope)?,
            "tenant" => describe_tenant(),
            "deployment" => {
                let properties = Value::symbol(Shape::Anything, "deployment", std::slice::from_ref(&deployment.name));
                let mut members = vec![("name", deployment.name.clone()), ("properties", properties)];
                members.extend(deployment.location.clone().map(|location| ("location", location)));
                Value::object(members)
            }
            "environment" if self.input.is_public_cloud => Value::from_json(&PUBLIC_CLOUD),
            "externalinputs" => {
                let [input_name] = arguments else { return wrong_count() };
                let given = member_at(self.input.external_inputs, [input_name.known_text()?, "value"]);
                let value =
                    Value::from_json_with(given.unwrap_or(&Json::Null), &|it| self.with_symbols_for_placeholders(it));
                value.into_secret()
            }
            "newguid" => {
                let parameter = frame.find(&[Bound::Default], None).unwrap_or(Value::NULL);
                let call = Value::array([name.into(), deployment.name.clone(), parameter]).canonical();
                symbol::new_for_each_deploy(Shape::Name, &call, "newGuid").into()
            }
            "utcnow" => {
                let has_slash =
                    arguments.iter().any(|format| format.text().map_or(true, |it| it.contains('/') || it.len() < 2));
                let shape = if has_slash { Shape::Anything } else { Shape::Name };
                let call = format!("{name} {}", Value::array(arguments.to_vec()).canonical());
                symbol::new_for_each_deploy(shape, &call, "utcNow").into()
            }
            "deployer" | "environment" | "extensions" | "pickzones" | "providers" | "roledefinitions" => {
                let label = arguments.first().and_then(|it| it.known_text().ok()).filter(|_| name == "roledefinitions");
                Value::labelled_symbol(Shape::Anything, name, arguments, label.unwrap_or(name))
            }
            _ => return Ok(None),
        };
        if name.ends_with("resourceid") && arguments.iter().any(Value::has_secret) {
            value = value.into_secret();
        }
        Ok(Some(value))
    }
}

fn id_from_function(function: &str, parsed: &IdArguments, scope: &Scope) -> Result<Value> {
    let is_subscription_id = |text: &str| uuid::Uuid::parse_str(text).is_ok() || scope.subscription() == Ok(text);
    let scopes: Vec<&str> = parsed.scopes.iter().map(String::as_str).collect();
    let root = match (function, scopes.as_slice(), scope) {
        ("resourceid", [], Scope::ManagementGroup(_)) | ("tenantresourceid", [], _) => Scope::Tenant,
        ("resourceid", [], _) | ("managementgroupresourceid", [], Scope::ManagementGroup(_)) => scope.clone(),
        ("resourceid", [group], Scope::Group { .. }) => scope.moved_to(None, Some(group))?,
        ("resourceid", [group], Scope::Subscription(_)) if !is_subscription_id(group) => {
            scope.moved_to(None, Some(group))?
        }
        ("resourceid" | "subscriptionresourceid", [subscription], _) => Scope::Subscription(subscription.to_string()),
        ("resourceid", [subscription, group], _) => scope.moved_to(Some(subscription), Some(group))?,
        ("subscriptionresourceid", [], _) => Scope::Subscription(scope.subscription()?.to_owned()),
        ("managementgroupresourceid", [group], _) => Scope::ManagementGroup(group.to_string()),
        _ => return invalid("a function for a resource's id doesn't fit the scope that the template is deployed to"),
    };
    if function == "subscriptionresourceid" && parsed.resource_type.eq_ignore_ascii_case(GROUP_TYPE) {
        return Ok(root.moved_to(None, Some(&parsed.name))?.id().into());
    }
    parsed.id_in(&root.id())
}

/// Returns an object with the known members, and with a symbol for each of the others.
fn describe(label: &str, id: &str, known: Vec<(&'static str, Value)>, unknown: &[(&'static str, Shape)]) -> Value {
    let mut members = known;
    for (name, shape) in unknown {
        members.push((name, unknown_member(label, id, name, *shape).into()));
    }
    Value::object([("id", id.into())].into_iter().chain(members))
}

fn unknown_member(label: &str, id: &str, name: &str, shape: Shape) -> String {
    symbol::new(shape, &format!("{name} of {}", id.to_lowercase()), &format!("{label}.{name}"))
}

/// Returns the symbol that `resourceGroup().location` gives in this group.
pub fn symbol_for_location_of(group_id: &str) -> String {
    unknown_member("resourceGroup", group_id, "location", Shape::Name)
}

fn describe_group(scope: &Scope) -> Result<Value> {
    let Scope::Group { group, .. } = scope else {
        return invalid("`resourceGroup()` is used in a template that is not deployed to a resource group");
    };
    let known = vec![("name", group.as_str().into()), ("type", GROUP_TYPE.into())];
    let unknown = [
        ("location", Shape::Name),
        ("managedBy", Shape::Anything),
        ("tags", Shape::Anything),
        ("properties", Shape::Anything),
    ];
    Ok(describe("resourceGroup", &scope.id(), known, &unknown))
}

fn describe_subscription(subscription: &str) -> Value {
    let known = vec![("subscriptionId", subscription.into()), ("tenantId", tenant_id().into())];
    let unknown = [("displayName", Shape::Name), ("tags", Shape::Anything)];
    describe("subscription", &format!("/subscriptions/{subscription}"), known, &unknown)
}

fn describe_management_group(scope: &Scope) -> Result<Value> {
    let Scope::ManagementGroup(group) = scope else {
        return invalid("`managementGroup()` is used in a template that is not deployed to a management group");
    };
    let known = vec![("name", group.as_str().into()), ("type", MANAGEMENT_GROUPS.into())];
    Ok(describe("managementGroup", &scope.id(), known, &[("properties", Shape::Anything)]))
}

fn describe_tenant() -> Value {
    let unknown = [("countryCode", Shape::Name), ("displayName", Shape::Name)];
    describe("tenant", &format!("/tenants/{}", tenant_id()), vec![("tenantId", tenant_id().into())], &unknown)
}

fn tenant_id() -> String {
    symbol::new(Shape::Name, "tenant id", "tenantId")
}
