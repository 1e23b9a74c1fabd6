module "shop" {
  source = "../../modules/team"
  name   = "shop-staging"
}
