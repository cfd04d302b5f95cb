# The study description of the used cars. docs/own-data.md explains each setting.
version: 1
notebook: features
dataset: kick
file:
  missing: ["?", "NULL"]
  date_order: month first
target: IsBadBuy
positive: "1"
id: RefId
time: PurchDate
group: VNZIP1
amount: VehBCost
# The published study split at random, and its test cars are kept so that figures compare.
split: stratified
clusters: [PurchDate, VNZIP1]
segments: [Auction, VehicleAge, VehBCost, WheelType]
hierarchies:
  - [Make, Model, SubModel]
  - [VNST, VNZIP1]
# Filled from the parameters `margin` and `salvage`.
payoffs: resale
nouns: {row: car, rows: cars, event: kick, events: kicks, currency: $}
published: data/published/used_cars.yml
columns:
  PurchDate: date
  Auction: category
  VehYear: number
  VehicleAge: number
  Make: category
  Model: category
  Trim: category
  SubModel: category
  Color: category
  Transmission: category
  WheelTypeID: category
  WheelType: category
  VehOdo: number
  Nationality: category
  Size: category
  TopThreeAmericanName: category
  MMRAcquisitionAuctionAveragePrice: number
  MMRAcquisitionAuctionCleanPrice: number
  MMRAcquisitionRetailAveragePrice: number
  MMRAcquisitonRetailCleanPrice: number
  MMRCurrentAuctionAveragePrice: number
  MMRCurrentAuctionCleanPrice: number
  MMRCurrentRetailAveragePrice: number
  MMRCurrentRetailCleanPrice: number
  PRIMEUNIT: category
  AUCGUART: category
  BYRNO: category
  VNZIP1: category
  VNST: category
  VehBCost: number
  IsOnlineSale: number
  WarrantyCost: number
