module "shop" {
  source = "../../modules/team"
  name   = "shop-prod"
}
