# Which policies may cover only their own object. `CoverageRow` in coverage.rs explains the fields.
coverage:
  - rule: S3 refuses a bucket policy that covers another bucket.
    source: https://docs.aws.amazon.com/AmazonS3/latest/dev/AccessPolicyLanguage_SpecialInfo.html
    calls: [s3 PutBucketPolicy]
    of: Bucket
    type: aws_s3_bucket
    name: bucket
    error: [400, MalformedPolicy, Policy has invalid resource]
