provider "aws" {
  region = "eu-west-1"
}

module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.19.0"

  name               = "main"
  kubernetes_version = "1.33"
  vpc_id             = "vpc-0a"
  subnet_ids         = ["subnet-0a", "subnet-0b"]

  addons = {
    coredns    = {}
    kube-proxy = {}
    vpc-cni    = { before_compute = true }
  }

  eks_managed_node_groups = {
    general = { instance_types = ["m6i.large"] }
  }
}
