# The tasks of the encoder benchmark. docs/encoders.md explains each setting.
adult:
  title: Adult
  dataset: adult
  header: [age, workclass, fnlwgt, education, education-num, marital-status, occupation,
    relationship, race, sex, capital-gain, capital-loss, hours-per-week, native-country, income]
  target: income
  positive: [">50K"]
  numbers: [age, fnlwgt, education-num, capital-gain, capital-loss, hours-per-week]
  categories: [workclass, education, marital-status, occupation, relationship, race, sex,
    native-country]

mushrooms:
  title: Mushrooms
  dataset: mushrooms
  target: class
  positive: [e]
  categories: [cap-shape, cap-surface, cap-color, bruises, odor, gill-attachment, gill-spacing,
    gill-size, gill-color, stalk-shape, stalk-root, stalk-surface-above-ring,
    stalk-surface-below-ring, stalk-color-above-ring, stalk-color-below-ring, veil-type,
    veil-color, ring-number, ring-type, spore-print-color, population, habitat]

titanic:
  title: Titanic
  dataset: titanic
  target: Survived
  positive: [1]
  numbers: [Age, Fare]
  categories: [Pclass, Sex, SibSp, Parch, Cabin, Embarked]
  derived:
    AgeMissing: {column: Age, pattern: "^$"}
    Deck: {column: Cabin, pattern: "^(.)"}

hr_analytics:
  title: HR analytics
  dataset: hr_analytics
  target: target
  positive: [1]
  numbers: [city_development_index, training_hours]
  categories: [city, gender, relevent_experience, enrolled_university, education_level,
    major_discipline, experience, company_size, company_type, last_new_job]

petfinder:
  title: PetFinder
  dataset: petfinder
  target: AdoptionSpeed
  positive: [0, 1, 2, 3]
  numbers: [PhotoAmt, VideoAmt, Fee, Age]
  categories: [Type, Breed1, Breed2, Gender, Color1, Color2, Color3, MaturitySize, FurLength,
    Vaccinated, Dewormed, Sterilized, Health, Quantity, State, RescuerID]
  derived:
    Nameless: {column: Name, pattern: "(?i)^$|no name"}

# Without the Current MMR prices, which no buyer can know.
cars:
  title: Used cars
  dataset: kick
  file: {missing: ["?", "NULL"]}
  target: IsBadBuy
  positive: [1]
  numbers: [VehicleAge, VehOdo, MMRAcquisitionAuctionAveragePrice, MMRAcquisitionAuctionCleanPrice,
    MMRAcquisitionRetailAveragePrice, MMRAcquisitonRetailCleanPrice, VehBCost, IsOnlineSale,
    WarrantyCost]
  categories: [Auction, Make, Model, Trim, SubModel, Color, Transmission, WheelType, Nationality,
    Size, PRIMEUNIT, AUCGUART, BYRNO, VNZIP1, VNST]
